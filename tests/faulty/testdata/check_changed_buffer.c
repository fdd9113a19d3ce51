// A send's buffer is written before the wait.
// mpiexec: --check
// code: 1
// want: send buffer changed; rank 1; {send}; {wait}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int value = 1;
    MPI_Request request;
    if (rank == 1) {
        MPI_Isend(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request); // {send}
        value = 2;
        MPI_Wait(&request, MPI_STATUS_IGNORE); // {wait}
    } else {
        MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Finalize();
    return 0;
}
