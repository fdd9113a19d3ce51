// A recursion without an end.
// code: 139
// want: rank 0: crashed with SIGSEGV: stack overflow
// want: rank 0; at {again} in refine
// want: rank 0; more times
#include <mpi.h>
#include <stddef.h>
#include <sys/resource.h>

static long refine(long level) {
    return level < 0 ? 0 : 1 + refine(level + 1); // {again}
}

int main(void) {
    int rank;
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        refine(0);
    MPI_Finalize();
    return 0;
}
