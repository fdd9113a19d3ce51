// Of many ranks, the last has other counts in a nonblocking reduction.
// mpiexec: --check
// ranks: 7
// code: 1
// want: collectives differ in size; rank 6 calls MPI_Ireduce_scatter with other recvcounts; {start}
// never: MPI_ERR_TRUNCATE
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank, all[7] = {0}, own[2], counts[] = {1, 1, 1, 1, 1, 1, 1};
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 6) {
        counts[0] = 2;
        counts[6] = 0;
    }
    MPI_Ireduce_scatter(all, own, counts, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request); // {start}
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
