// Every rank makes the same mistake, again and again.
// mpiexec: --check
// ranks: 4
// code: 1
// want: types differ; 1 x MPI_INT; 1 x MPI_UNSIGNED; {shift}
#include <mpi.h>
#include <stdio.h>

int main(void) {
    int rank, size;
    unsigned got;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int next = (rank + 1) % size, any = MPI_ANY_SOURCE;
    for (int i = 0; i < 3; i++)
        MPI_Sendrecv(&rank, 1, MPI_INT, next, 0, &got, 1, MPI_UNSIGNED, any, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // {shift}
    MPI_Finalize();
    puts("done");
    return 0;
}
