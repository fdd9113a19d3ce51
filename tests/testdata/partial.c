// Mentions more functions than it calls, to test the coverage check.
#include <mpi.h>

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Bcast(&argc, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (argc > 1)
        MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Finalize();
}
