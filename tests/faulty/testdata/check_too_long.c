// A buffered message is longer than the receive that a matched probe gives it.
// mpiexec: --check
// code: 14
// want: message too long; 4 x MPI_INT; {send}; 2 x MPI_INT; {receive}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int data[4] = {0};
    MPI_Message message;
    if (rank == 0) {
        MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
        MPI_Bsend(data, 4, MPI_INT, 1, 0, MPI_COMM_WORLD); // {send}
    } else {
        MPI_Mprobe(0, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
        MPI_Mrecv(data, 2, MPI_INT, &message, MPI_STATUS_IGNORE); // {receive}
    }
    MPI_Finalize();
    return 0;
}
