// Both ranks send first, and too much for a buffer.
// want: rank 1: MPI_Send at {send}; 4000000 bytes to rank 0 with tag 0
// want: hint:; MPI_Sendrecv
#include "job.h"

int main(void) {
    static char data[4000000];
    start();
    MPI_Send(data, sizeof data, MPI_CHAR, 1 - rank, 0, WORLD); // {send}
    MPI_Recv(data, sizeof data, MPI_CHAR, 1 - rank, 0, WORLD, IGNORE);
    MPI_Finalize();
    return 0;
}
