// Two persistent reductions name different operations. The job goes on.
// mpiexec: --check
// code: 1
// want: collectives differ in operation; MPI_Allreduce_init with MPI_SUM; {sum}; MPI_MAX; {max}
// want: rank 1 went on
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int total;
    MPI_Request request;
    if (rank == 0)
        MPI_Allreduce_init(&rank, &total, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request); // {sum}
    else
        MPI_Allreduce_init(&rank, &total, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD, MPI_INFO_NULL, &request); // {max}
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    fprintf(stderr, "rank %d went on\n", rank);
    MPI_Finalize();
    return 0;
}
