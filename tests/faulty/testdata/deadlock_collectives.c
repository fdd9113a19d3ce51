// The ranks wait in different collectives, one of them nonblocking.
// want: rank 0: MPI_Bcast at {bcast}
// want: rank 1: MPI_Wait at {wait}; on MPI_COMM_WORLD
// want: hint:; the same collective calls
#include "job.h"

int main(void) {
    MPI_Request request;
    start();
    if (rank == 0)
        MPI_Bcast(&word, 1, MPI_INT, 1, WORLD); // {bcast}
    MPI_Iallreduce(MPI_IN_PLACE, &word, 1, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, IGNORE); // {wait}
    MPI_Finalize();
    return 0;
}
