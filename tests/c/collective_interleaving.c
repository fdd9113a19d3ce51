// Ranks disagree on whether a nonblocking collective starts before a blocking one.
// The standard forbids that, but MPICH allows it and mpi4py's tests do it.
// ranks: 2 5
#include "check.h"

int main(void) {
    start();
    for (int early = 0; early < size; early++) {
        int bit = 1 << rank, all = 0, one = 1, ranks = 0;
        MPI_Request request;
        if (rank == early) MPI_Iallreduce(&bit, &all, 1, MPI_INT, MPI_BOR, WORLD, &request);
        MPI_Barrier(WORLD);
        MPI_Allreduce(&one, &ranks, 1, MPI_INT, MPI_SUM, WORLD);
        if (rank != early) MPI_Iallreduce(&bit, &all, 1, MPI_INT, MPI_BOR, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        CHECK_EQ(ranks, size);
        CHECK_EQ(all, (1 << size) - 1);
    }
    return finish();
}
