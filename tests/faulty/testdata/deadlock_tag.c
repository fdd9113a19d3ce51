// The tags differ.
// want: rank 0: MPI_Recv at {recv}; with tag 8
// want: rank 1: MPI_Finalize at {end}
// want: near miss: rank 1 sent tag 7, rank 0 waits for tag 8
#include "job.h"

int main(void) {
    start();
    if (rank == 0)
        MPI_Recv(&word, 1, MPI_INT, 1, 8, WORLD, IGNORE); // {recv}
    else
        MPI_Send(&word, 1, MPI_INT, 0, 7, WORLD);
    MPI_Finalize(); // {end}
    return 0;
}
