// A wrong tag is a deadlock, also where sends wait for their receives.
// mpiexec: --check
// want: deadlock
// want: MPI_Recv; {receive}
// never: needs buffering
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Send(&rank, 1, MPI_INT, 1, 7, MPI_COMM_WORLD);
    else
        MPI_Recv(&rank, 1, MPI_INT, 0, 8, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // {receive}
    MPI_Finalize();
    return 0;
}
