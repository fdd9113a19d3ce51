// Each rank takes itself for the root of a nonblocking gather, and would wait for good.
// mpiexec: --check
// code: 1
// want: collectives differ in root; MPI_Igather with root 0; MPI_Igather with root 1; {gather}
// never: deadlock
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int all[2];
    MPI_Request request;
    MPI_Igather(&rank, 1, MPI_INT, all, 1, MPI_INT, rank, MPI_COMM_WORLD, &request); // {gather}
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
