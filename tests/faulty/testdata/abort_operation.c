// MPI_Abort in a reduction's function, so the stack leads through Go.
// flags: -O2
// code: 7
// want: rank 1: called MPI_Abort with code 7
// want: rank 1; at {abort} in add
// want: rank 1; in MPI_Reduce_local
// want: rank 1; at {reduce} in main
#include <mpi.h>
#include <stddef.h>

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)count, (void)type;
    if (*(int *)in > 0)
        MPI_Abort(MPI_COMM_WORLD, 7); // {abort}
    *(int *)inout += *(int *)in;
}

int main(void) {
    int rank, sum = 0;
    MPI_Op op;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Op_create(add, 1, &op);
    MPI_Reduce_local(&rank, &sum, 1, MPI_INT, op); // {reduce}
    MPI_Finalize();
    return 0;
}
