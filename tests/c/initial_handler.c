// The initial error handler applies before MPI_Init, to the predefined
// communicators, and after MPI_Finalize.
// ranks: 0
// peers: no
#include "session.h"

int main(void) {
    setenv("GOMPI_INITIAL_ERRHANDLER", "mpi_errors_return", 1);
    CHECK_CLASS(MPI_Barrier(WORLD), MPI_ERR_OTHER);
    start();
    MPI_Errhandler handler;
    MPI_Comm_get_errhandler(MPI_COMM_SELF, &handler);
    CHECK_EQ(handler, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Send(NULL, 0, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    CHECK_TEXT(value_of(MPI_INFO_ENV, "mpi_initial_errhandler"), "mpi_errors_return");
    MPI_Finalize();
    CHECK_CLASS(MPI_Finalize(), MPI_ERR_OTHER);
    return finish();
}
