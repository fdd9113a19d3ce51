// A collective's request cannot be cancelled, and can be freed only once it is done.
// ranks: 2
#include "check.h"

// Rank 1 joins each operation only after rank 0 has tried what it must not.
static void await_turn(void) {
    if (rank == 1)
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void check_refusals(MPI_Request *request) {
    CHECK_CLASS(MPI_Cancel(request), MPI_ERR_REQUEST);
    if (rank == 0) {
        CHECK_CLASS(MPI_Request_free(request), MPI_ERR_REQUEST);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
    }
    for (int done = 0; !done;)
        MPI_Request_get_status(*request, &done, MPI_STATUS_IGNORE);
    CHECK_EQ(MPI_Request_free(request), MPI_SUCCESS);
    CHECK(*request == MPI_REQUEST_NULL);
}

int main(void) {
    start();
    MPI_Request request;
    MPI_Comm comm;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_EQ(MPI_Comm_idup(WORLD, &comm, &request), MPI_SUCCESS);
    CHECK_CLASS(MPI_Cancel(&request), MPI_ERR_REQUEST);
    CHECK_EQ(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_SUCCESS);

    await_turn();
    CHECK_EQ(MPI_Ibarrier(comm, &request), MPI_SUCCESS);
    check_refusals(&request);

    CHECK_EQ(MPI_Barrier_init(comm, MPI_INFO_NULL, &request), MPI_SUCCESS);
    await_turn();
    MPI_Start(&request);
    check_refusals(&request);
    MPI_Comm_free(&comm);
    return finish();
}
