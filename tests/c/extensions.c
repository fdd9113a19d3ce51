// The extensions of MPICH that its C++ library and some applications call.
// ranks: 1 2
// needs: MPICH's ABI
#include "check.h"

struct state { int modulus, last_class, destroyed; };

static void destroy(void *state) { ((struct state *)state)->destroyed++; }

static void add_modulo(void *in, void *inout, MPI_Count n, MPI_Datatype type, void *state) {
    CHECK_EQ(type, MPI_INT);
    for (int *a = in, *b = inout; n-- > 0; a++, b++)
        *b = (*a + *b) % ((struct state *)state)->modulus;
}

static void note_error(MPI_Comm comm, int code, void *state) {
    CHECK_EQ(comm, WORLD);
    ((struct state *)state)->last_class = class_of(code);
}

int main(void) {
    struct state state = {.modulus = 7};
    int supported = -1, sums[] = {5, 1};
    start();
    MPIX_GPU_query_support(MPIX_GPU_SUPPORT_CUDA, &supported);
    CHECK(!supported && !MPIX_Query_cuda_support() && !MPIX_Query_hip_support() && !MPIX_Query_ze_support());

    MPI_Op op;
    MPIX_Op_create_x(add_modulo, destroy, 1, &state, &op);
    MPI_Reduce_local((int[]){4, 2}, sums, 2, MPI_INT, op);
    CHECK_LIST(sums, 2, 3);
    MPI_Op_free(&op);
    CHECK_EQ(state.destroyed, 1);

    MPI_Errhandler handler;
    MPIX_Comm_create_errhandler_x(note_error, destroy, &state, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Send(sums, 1, MPI_INT, size, 0, WORLD);
    CHECK(state.last_class == MPI_ERR_RANK && state.destroyed == 1);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    CHECK_EQ(state.destroyed, 2);
    return finish();
}
