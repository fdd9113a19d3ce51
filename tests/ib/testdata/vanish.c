// Rank 1 is gone, but the launcher sees no end. With "send", rank 0 then sends to it; either way it waits for an answer.
#include <fcntl.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv) {
    int rank, word = 0;
    fcntl(atoi(getenv("PMI_FD")), F_DUPFD, 100); // unlike the original, it outlives the exec
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Sendrecv_replace(&word, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(100000);
    if (rank == 1)
        execlp("sleep", "sleep", "100", (char *)NULL);
    usleep(200000);
    if (argc > 1 && strcmp(argv[1], "send") == 0)
        MPI_Ssend(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(&word, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    return 0;
}
