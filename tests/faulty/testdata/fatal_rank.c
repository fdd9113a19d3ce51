// A send to a rank that does not exist.
// want: rank 1; MPI_Send; dest
// want: rank 1; at {send} in main
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1)
        MPI_Send(&rank, 1, MPI_INT, 2, 0, MPI_COMM_WORLD); // {send}
    MPI_Finalize();
    return 0;
}
