// Both ranks send before they receive, round after round. The job goes on.
// mpiexec: --check
// code: 1
// env: GOMPI_CHECK_WAIT=1m
// want: send needs buffering; starts at; {send}; is in MPI_Send
// want: rank 1 went on
// never: deadlock
#include <mpi.h>
#include <stddef.h>
#include <stdio.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int other;
    for (int round = 0; round < 1000; round++) {
        MPI_Send(&rank, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD); // {send}
        MPI_Recv(&other, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    fprintf(stderr, "rank %d went on\n", rank);
    MPI_Finalize();
    return 0;
}
