// Only the root broadcasts.
// mpiexec: --check
// code: 1
// want: collective left over; rank 0 calls MPI_Bcast; {bcast}; rank 1 calls MPI_Finalize; {end}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Bcast(&rank, 1, MPI_INT, 0, MPI_COMM_WORLD); // {bcast}
    MPI_Finalize(); // {end}
    return 0;
}
