// In an intercommunicator, the receivers name another root than the one that passes MPI_ROOT.
// mpiexec: --check
// code: 1
// ranks: 3
// want: collectives differ in root; with root 1; {leaf}; with root MPI_; {root}; an intercommunicator
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm half, both;
    MPI_Comm_split(MPI_COMM_WORLD, rank < 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, rank < 2 ? 2 : 0, 0, &both);
    if (rank < 2)
        MPI_Bcast(&rank, 1, MPI_INT, rank == 0 ? MPI_ROOT : MPI_PROC_NULL, both); // {root}
    else
        MPI_Bcast(&rank, 1, MPI_INT, 1, both); // {leaf}
    MPI_Finalize();
    return 0;
}
