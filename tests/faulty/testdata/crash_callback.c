// An assertion fails in an attribute's callback, which Go has called.
// code: 134
// want: rank 1: crashed with SIGABRT
// want: rank 1; at {assert} in forget
// want: rank 1; in bind.
// want: rank 1; in MPI_Comm_delete_attr
// want: rank 1; at {delete} in main
#include <assert.h>
#include <mpi.h>
#include <stddef.h>

static int forget(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key, (void)state;
    assert(value != NULL); // {assert}
    return MPI_SUCCESS;
}

int main(void) {
    int rank, key;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, forget, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, rank == 1 ? NULL : &rank);
    MPI_Comm_delete_attr(MPI_COMM_SELF, key); // {delete}
    MPI_Finalize();
    return 0;
}
