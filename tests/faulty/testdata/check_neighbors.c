// On a ring of two, one rank sends a float upwards where an int is expected. Every message waits for its receive.
// mpiexec: --check
// env: GOMPI_EAGER_BUDGET=0
// code: 1
// want: collectives differ in type; rank 1 calls MPI_Neighbor_alltoallw sending rank 0 1 x MPI_FLOAT; expecting 1 x MPI_INT; {wrong}
// never: {right}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank, two = 2, periodic = 1, out[2] = {0}, in[2], counts[] = {1, 1};
    MPI_Aint displs[] = {0, sizeof(int)};
    MPI_Comm ring;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Cart_create(MPI_COMM_WORLD, 1, &two, &periodic, 0, &ring);
    MPI_Datatype sent[] = {MPI_FLOAT, MPI_INT}, expected[] = {MPI_INT, MPI_FLOAT};
    MPI_Neighbor_alltoallw(out, counts, displs, sent, in, counts, displs, expected, ring); // {right}
    if (rank == 1)
        sent[1] = MPI_FLOAT;
    MPI_Neighbor_alltoallw(out, counts, displs, sent, in, counts, displs, expected, ring); // {wrong}
    MPI_Finalize();
    return 0;
}
