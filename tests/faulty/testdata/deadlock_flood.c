// A deadlock amid very many unreceived messages.
// want: rank 0: MPI_Recv at {recv}; with tag 1
// want: near miss: rank 1 sent tag 0, rank 0 waits for tag 1
#include "job.h"

int main(void) {
    start();
    for (int i = 0; rank == 1 && i < 200000; i++)
        MPI_Send(&word, 1, MPI_INT, 0, 0, WORLD);
    MPI_Recv(&word, 1, MPI_INT, 1 - rank, 1, WORLD, IGNORE); // {recv}
    MPI_Finalize();
    return 0;
}
