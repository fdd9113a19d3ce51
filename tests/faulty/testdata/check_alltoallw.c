// One block of an all-to-all is sent as a float and received as an int.
// mpiexec: --check
// code: 1
// want: collectives differ in type; rank 1 calls MPI_Alltoallw sending rank 0 1 x MPI_FLOAT; expecting 1 x MPI_INT; {all}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int out[2] = {0}, in[2], counts[] = {1, 1}, displs[] = {0, sizeof(int)};
    MPI_Datatype sent[] = {rank == 1 ? MPI_FLOAT : MPI_INT, MPI_INT}, expected[] = {MPI_INT, MPI_INT};
    MPI_Alltoallw(out, counts, displs, sent, in, counts, displs, expected, MPI_COMM_WORLD); // {all}
    MPI_Finalize();
    return 0;
}
