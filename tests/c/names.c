// Every rank finds what any other has published, until it is unpublished.
// ranks: 0 3
// repeat: 4 mpiexec
// peers: no
#include <unistd.h>

#include "check.h"

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    int unique = getpid(); // other jobs on this host share the names
    MPI_Bcast(&unique, 1, MPI_INT, 0, WORLD);
    const int longest = 255; // in both ABIs, whatever MPI_MAX_PORT_NAME is
    char services[MAX_RANKS][64], ports[MAX_RANKS][MPI_MAX_PORT_NAME], found[MPI_MAX_PORT_NAME];
    for (int i = 0; i < size; i++) {
        sprintf(services[i], "a service=%d of\n%%20 %d", i, unique);
        memset(ports[i], '!' + i, longest);
        ports[i][longest] = 0;
    }
    for (int round = 0; round < 2; round++) {
        CHECK_EQ(MPI_Publish_name(services[rank], MPI_INFO_NULL, ports[rank]), MPI_SUCCESS);
        MPI_Barrier(WORLD);
        for (int i = 0; i < size; i++) {
            CHECK_CLASS(MPI_Publish_name(services[i], MPI_INFO_NULL, "another"), MPI_ERR_SERVICE);
            CHECK_CLASS(MPI_Unpublish_name(services[i], MPI_INFO_NULL, "another"), MPI_ERR_SERVICE);
            CHECK_EQ(MPI_Lookup_name(services[i], MPI_INFO_NULL, found), MPI_SUCCESS);
            CHECK_TEXT(found, ports[i]);
        }
        MPI_Barrier(WORLD);
        CHECK_EQ(MPI_Unpublish_name(services[rank], MPI_INFO_NULL, ports[rank]), MPI_SUCCESS);
        CHECK_CLASS(MPI_Unpublish_name(services[rank], MPI_INFO_NULL, ports[rank]), MPI_ERR_SERVICE);
        MPI_Barrier(WORLD);
        for (int i = 0; i < size; i++)
            CHECK_CLASS(MPI_Lookup_name(services[i], MPI_INFO_NULL, found), MPI_ERR_NAME);
        MPI_Barrier(WORLD);
    }
    CHECK_CLASS(MPI_Publish_name("", MPI_INFO_NULL, "port"), MPI_ERR_SERVICE);
    CHECK_CLASS(MPI_Publish_name(services[rank], MPI_INFO_NULL, ""), MPI_ERR_PORT);
    CHECK_CLASS(MPI_Lookup_name("", MPI_INFO_NULL, found), MPI_ERR_NAME);
    CHECK_CLASS(MPI_Lookup_name(NULL, MPI_INFO_NULL, found), MPI_ERR_ARG);
    return finish();
}
