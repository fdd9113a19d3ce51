// One rank stays out of a barrier.
// ranks: 7
// want: ranks 0-4, 6: MPI_Barrier at {barrier}; on MPI_COMM_WORLD
// want: rank 5: MPI_Recv at {recv}; from rank 2
// want: cycle: rank 2 -> rank 5 -> rank 2
#include "job.h"

int main(void) {
    start();
    if (rank == 5)
        MPI_Recv(&word, 1, MPI_INT, 2, 0, WORLD, IGNORE); // {recv}
    MPI_Barrier(WORLD); // {barrier}
    MPI_Finalize();
    return 0;
}
