// A collective's request can be neither cancelled nor freed before it is completed.
// ranks: 1 2
#include "check.h"

static void check_refusals(MPI_Request *request) {
    CHECK_CLASS(MPI_Cancel(request), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Request_free(request), MPI_ERR_REQUEST);
    CHECK_EQ(MPI_Wait(request, MPI_STATUS_IGNORE), MPI_SUCCESS);
}

int main(void) {
    start();
    MPI_Request request;
    MPI_Comm comm;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_EQ(MPI_Comm_idup(WORLD, &comm, &request), MPI_SUCCESS);
    check_refusals(&request);
    CHECK_EQ(MPI_Ibarrier(comm, &request), MPI_SUCCESS);
    check_refusals(&request);
    CHECK_EQ(MPI_Barrier_init(comm, MPI_INFO_NULL, &request), MPI_SUCCESS);
    MPI_Start(&request);
    check_refusals(&request);
    CHECK_EQ(MPI_Request_free(&request), MPI_SUCCESS);
    MPI_Comm_free(&comm);
    return finish();
}
