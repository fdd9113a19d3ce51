// One rank duplicates a communicator while the other is in a barrier.
// mpiexec: --check
// code: 1
// want: collectives differ in kind; MPI_Comm_dup; {dup}; MPI_Barrier; {barrier}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm copy;
    if (rank == 0)
        MPI_Comm_dup(MPI_COMM_WORLD, &copy); // {dup}
    MPI_Barrier(MPI_COMM_WORLD); // {barrier}
    MPI_Finalize();
    return 0;
}
