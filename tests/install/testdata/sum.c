/* Valid as C and as C++. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    int rank, sum, length;
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    rank++;
    MPI_Reduce(&rank, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Get_library_version(version, &length);
    if (rank == 1)
        printf("sum 1..n = %d\n%s\n", sum, version);
    return MPI_Finalize();
}
