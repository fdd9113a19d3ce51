// A call before MPI_Init.
// want: fatal error in MPI_Barrier
// want: gompi: rank; at {barrier} in main
#include <mpi.h>

int main(void) {
    MPI_Barrier(MPI_COMM_WORLD); // {barrier}
    return 0;
}
