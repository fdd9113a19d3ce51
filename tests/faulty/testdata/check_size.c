// The root broadcasts more than the others expect.
// mpiexec: --check
// code: 1
// want: collectives differ in size; 8 x MPI_INT; {root}; 4 x MPI_INT; {leaf}
// never: MPI_ERR_TRUNCATE
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int values[8] = {0};
    if (rank == 0)
        MPI_Bcast(values, 8, MPI_INT, 0, MPI_COMM_WORLD); // {root}
    else
        MPI_Bcast(values, 4, MPI_INT, 0, MPI_COMM_WORLD); // {leaf}
    MPI_Finalize();
    return 0;
}
