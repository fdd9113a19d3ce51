// A message is never received. Another is cancelled, as it may be.
// mpiexec: --check
// code: 1
// want: message left over; rank 0 sends 1 x MPI_INT; {send}; tag 7; rank 1 calls MPI_Finalize; {end}
// never: {cancelled}
// never: needs buffering
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Request request;
    if (rank == 0) {
        MPI_Isend(&rank, 1, MPI_INT, 1, 6, MPI_COMM_WORLD, &request); // {cancelled}
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Send(&rank, 1, MPI_INT, 1, 7, MPI_COMM_WORLD); // {send}
    }
    MPI_Finalize(); // {end}
    return 0;
}
