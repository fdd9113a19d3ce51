/* The last rank ends as argv[1] says, while the others wait for it. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

int main(int argc, char **argv)
{
    int rank, size;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == size - 1) {
        /* No newline and no flush: it arrives only if stdout is unbuffered. */
        printf("rank %d of %d", rank, size);
        if (strcmp(argv[1], "abort") == 0)
            MPI_Abort(MPI_COMM_WORLD, 42);
        if (strcmp(argv[1], "crash") == 0)
            raise(SIGSEGV);
        if (strcmp(argv[1], "return") == 0)
            return 0;
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
