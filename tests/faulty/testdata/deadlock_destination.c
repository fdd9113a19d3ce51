// A message goes to the wrong rank, under --recover.
// ranks: 3
// mpiexec: --recover
// want: rank 1: MPI_Wait at {wait}; from rank 0 with tag 5
// want: ranks 0, 2: MPI_Finalize
// want: near miss: rank 0 sent tag 5 to rank 2, while rank 1 waits for it
#include "job.h"

int main(void) {
    MPI_Request request;
    start();
    if (rank == 0)
        MPI_Send(&word, 1, MPI_INT, 2, 5, WORLD);
    if (rank == 1) {
        MPI_Irecv(&word, 1, MPI_INT, 0, 5, WORLD, &request);
        MPI_Wait(&request, IGNORE); // {wait}
    }
    MPI_Finalize();
    return 0;
}
