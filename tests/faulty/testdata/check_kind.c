// One rank reduces where the others broadcast.
// mpiexec: --check
// code: 1
// ranks: 3
// want: collectives differ in kind; rank 0 calls MPI_Bcast at; {bcast}; rank 2 calls MPI_Allreduce at; {reduce}
// never: deadlock
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int value = rank;
    if (rank < 2)
        MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD); // {bcast}
    else
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD); // {reduce}
    MPI_Finalize();
    return 0;
}
