// checkpoint BYTES ROUNDS: the ranks share so many bytes. Each round times a checkpoint
// of them and a plain write and sync of them, in the same folder, and prints
// "round CHECKPOINT PLAIN" in seconds. Each of the two goes first in turn.
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int rank, size;
static char *data, path[4096];
static long bytes;

static void require(int good, const char *what) {
    if (!good) {
        perror(what);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void checkpoint(void) { require(MPIX_Checkpoint() == MPI_SUCCESS, "MPIX_Checkpoint"); }

static void plain(void) {
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);
    require(fd >= 0, path);
    for (long done = 0, n; done < bytes; done += n)
        require((n = write(fd, data + done, bytes - done)) > 0, path);
    require(fsync(fd) == 0 && close(fd) == 0, path);
}

static double timed(void (*work)(void)) {
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    work();
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - start;
}

// Removing the file, and the disk's work on that, is nobody's time.
static double timed_plain(void) {
    double seconds = timed(plain);
    int folder = open(getenv("GOMPI_CHECKPOINT_DIR"), O_RDONLY);
    require(unlink(path) == 0 && fsync(folder) == 0 && close(folder) == 0, path);
    return seconds;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(argc == 3 && getenv("GOMPI_CHECKPOINT_DIR"), "usage: mpiexec --checkpoint-dir DIR checkpoint BYTES ROUNDS");
    snprintf(path, sizeof path, "%s/plain-%d", getenv("GOMPI_CHECKPOINT_DIR"), rank);
    bytes = atol(argv[1]) / size;
    require((data = malloc(bytes)) != NULL, "malloc");
    unsigned long noise = rank + 1; // which no file system can compress
    for (long i = 0; i < bytes; i++)
        data[i] = (noise = noise * 6364136223846793005u + 1) >> 56;
    MPIX_Checkpoint_protect("data", data, bytes);

    // From the third on, a checkpoint also removes an old one, as in a long job.
    checkpoint();
    checkpoint();
    for (int round = 0; round < atoi(argv[2]); round++) {
        double written = round % 2 ? timed_plain() : 0, saved = timed(checkpoint);
        if (round % 2 == 0)
            written = timed_plain();
        if (rank == 0)
            printf("round %.6g %.6g\n", saved, written);
    }
    return MPI_Finalize();
}
