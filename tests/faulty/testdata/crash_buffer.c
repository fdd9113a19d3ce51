// A bad buffer, on which Go code faults in the middle of a call.
// flags: -O2
// code: 139
// want: rank 0: crashed with SIGSEGV; address 0x1000
// want: rank 0; in runtime.memmove
// want: rank 0; in datatype.
// want: rank 0; in MPI_Pack
// want: rank 0; at {pack} in main
// never: cgocallback
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank, position = 0;
    char packed[100];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Pack((void *)0x1000, 100, MPI_CHAR, packed, 100, &position, MPI_COMM_WORLD); // {pack}
    MPI_Finalize();
    return 0;
}
