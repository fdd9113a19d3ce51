// A wait for some of two requests, beside a pending receive that it is not for.
// ranks: 3
// want: rank 0: MPI_Waitsome at {wait}; from rank 2 with tag 1
// want: rank 2: MPI_Waitany at {any}; on MPI_COMM_WORLD
// never: tag 99
#include "job.h"

int main(void) {
    MPI_Request other, requests[2] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL};
    int stop, count, which[2];
    MPI_Status statuses[2];
    start();
    MPI_Irecv(&stop, 1, MPI_INT, 1, 99, WORLD, &other);
    if (rank == 0) {
        MPI_Recv_init(&word, 1, MPI_INT, 2, 1, WORLD, &requests[1]);
        MPI_Start(&requests[1]);
        MPI_Waitsome(2, requests, &count, which, statuses); // {wait}
    } else {
        MPI_Ibarrier(WORLD, &requests[0]);
        if (rank == 2)
            MPI_Waitany(2, requests, which, IGNORE); // {any}
        MPI_Wait(&requests[0], IGNORE);
    }
    MPI_Finalize();
    return 0;
}
