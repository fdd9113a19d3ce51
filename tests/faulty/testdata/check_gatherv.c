// One rank sends less than the root's array of counts says.
// mpiexec: --check
// code: 1
// ranks: 3
// want: collectives differ in size; rank 2 calls MPI_Gatherv sending rank 0 2 x MPI_INT; {leaf}; expecting 3 x MPI_INT; {root}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int own[3] = {0}, all[6], counts[] = {1, 2, 3}, displs[] = {0, 1, 3};
    if (rank == 0)
        MPI_Gatherv(own, 1, MPI_INT, all, counts, displs, MPI_INT, 0, MPI_COMM_WORLD); // {root}
    else
        MPI_Gatherv(own, 2, MPI_INT, NULL, NULL, NULL, MPI_INT, 0, MPI_COMM_WORLD); // {leaf}
    MPI_Finalize();
    return 0;
}
