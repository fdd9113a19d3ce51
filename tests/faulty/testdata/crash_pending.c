// A message arrives in a bad buffer while its rank is outside MPI, so the progress thread faults.
// code: 139
// want: rank 1: crashed with SIGSEGV
// want: rank 1; in ch3.
// want: rank 1; on a thread of gompi's own
// never: {receive}
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    static char message[2000];
    char posted[32]; // a file that says so
    int rank;
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    snprintf(posted, sizeof posted, "posted-%d", (int)getpid());
    MPI_Bcast(posted, sizeof posted, MPI_CHAR, 1, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 1) {
        MPI_Irecv((void *)0x1000, sizeof message, MPI_CHAR, 0, 0, MPI_COMM_WORLD, &request); // {receive}
        close(creat(posted, 0600));
        pause();
    }
    while (unlink(posted) != 0)
        usleep(1000);
    MPI_Ssend(message, sizeof message, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
