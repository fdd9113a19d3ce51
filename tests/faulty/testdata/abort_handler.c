// The program's own handler of a fault in Go calls MPI_Abort, which cannot enter Go again.
// code: 9
// want: rank 0: called MPI_Abort with code 9
// want: rank 0; at {abort} in give_up
// want: rank 0; in MPI_Pack
// want: rank 0; at {pack} in main
// never: crashed with
#include <mpi.h>
#include <signal.h>
#include <stddef.h>

static void give_up(int number) {
    MPI_Abort(MPI_COMM_WORLD, number == SIGSEGV ? 9 : 1); // {abort}
}

int main(void) {
    int rank, position = 0;
    char packed[100];
    signal(SIGSEGV, give_up);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0)
        MPI_Pack((void *)0x1000, 100, MPI_CHAR, packed, 100, &position, MPI_COMM_WORLD); // {pack}
    MPI_Finalize();
    return 0;
}
