// Both ranks receive first.
// flags: -O2
// code: 1
// want: mpiexec: deadlock
// want: rank 0: MPI_Recv at {recv} in main; from rank 1 with tag 3 on MPI_COMM_WORLD
// want: rank 1: MPI_Recv at {recv} in main; from rank 0 with tag 3
// want: cycle: rank 0 -> rank 1 -> rank 0
// never: near miss
#include "job.h"

int main(void) {
    start();
    MPI_Recv(&word, 1, MPI_INT, 1 - rank, 3, WORLD, IGNORE); // {recv}
    MPI_Send(&word, 1, MPI_INT, 1 - rank, 3, WORLD);
    MPI_Finalize();
    return 0;
}
