// A null pointer in a function that the compiler has inlined.
// flags: -O2
// code: 139
// want: rank 1: crashed with SIGSEGV; address 0x0
// want: rank 1; at {store} in store (inlined)
// want: rank 1; at {exchange} in exchange
// want: rank 1; at {main} in main
// never: __libc_start
#include <mpi.h>
#include <stddef.h>

int *volatile halo;

static inline void store(int *cell, int value) {
    *cell = value; // {store}
}

__attribute__((noinline)) void exchange(int rank) {
    if (rank == 1)
        store(halo, rank); // {exchange}
}

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    exchange(rank); // {main}
    MPI_Finalize();
    return 0;
}
