// A send needs buffering, but its receiver polls, so the job is never found stuck. It must end all the same.
// mpiexec: --check
// env: GOMPI_CHECK_WAIT=100ms
// code: 0
// want: all received
// never: {send}
#include <mpi.h>
#include <stdio.h>

int main(void) {
    enum { MESSAGES = 1000 };
    int rank, found = 0;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int tag = 0; rank == 0 && tag < MESSAGES; tag++)
        MPI_Send(NULL, 0, MPI_INT, 1, tag, MPI_COMM_WORLD); // {send}
    if (rank == 1) {
        while (!found)
            MPI_Iprobe(0, MESSAGES - 1, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        for (int tag = 0; tag < MESSAGES; tag++)
            MPI_Recv(NULL, 0, MPI_INT, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        fputs("all received\n", stderr);
    }
    MPI_Finalize();
    return 0;
}
