// Registers proxies as libmpicxx does. Each says whether it got the right arguments.
#include <mpi.h>
#include <stdio.h>

typedef void procedure(void);
void MPII_Keyval_set_proxy(int keyval, procedure *copy_proxy, procedure *delete_proxy);
void MPII_Op_set_cxx(MPI_Op op, procedure *proxy);
void MPII_Errhandler_set_cxx(MPI_Errhandler errhandler, procedure *proxy);

static int key, state, values[] = {41, 42};
static MPI_Comm copy;

// Stands for the program's C++ functions, which only a proxy can call.
static void cxx_function(void) { puts("called without its proxy"); }

static void report(const char *what, int ok) { printf("%s: %s\n", what, ok ? "ok" : "wrong arguments"); }

static int copy_proxy(procedure *f, MPI_Comm comm, int keyval, void *extra, int form, int *in, int **out, int *flag) {
    report("copy", f == cxx_function && comm == MPI_COMM_WORLD && keyval == key && extra == &state && form == 0);
    *out = in + 1;
    *flag = 1;
    return MPI_SUCCESS;
}

static int delete_proxy(procedure *f, MPI_Comm comm, int keyval, int form, int *value, void *extra) {
    report("delete", f == cxx_function && keyval == key && form == 0 && extra == &state &&
                         value == &values[comm != MPI_COMM_WORLD]);
    return MPI_SUCCESS;
}

static void op_proxy(const int *in, int *inout, int count, MPI_Datatype type, procedure *f) {
    report("op", f == cxx_function && count == 1 && type == MPI_INT);
    *inout += *in;
}

static void error_proxy(int kind, MPI_Comm *comm, int *code, procedure *f) {
    report("error", f == cxx_function && kind == 0 && *comm == copy && *code == MPI_ERR_TAG);
}

int main(void) {
    MPI_Init(NULL, NULL);

    int *value, found;
    MPI_Comm_create_keyval((MPI_Comm_copy_attr_function *)cxx_function, (MPI_Comm_delete_attr_function *)cxx_function,
                           &key, &state);
    MPII_Keyval_set_proxy(key, (procedure *)copy_proxy, (procedure *)delete_proxy);
    MPI_Comm_set_attr(MPI_COMM_WORLD, key, values);
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_get_attr(copy, key, &value, &found);
    printf("attribute: %d\n", found ? *value : -1);

    MPI_Op op;
    int term = 2, sum = 3;
    MPI_Op_create((MPI_User_function *)cxx_function, 1, &op);
    MPII_Op_set_cxx(op, (procedure *)op_proxy);
    MPI_Reduce_local(&term, &sum, 1, MPI_INT, op);
    printf("sum: %d\n", sum);

    MPI_Errhandler handler;
    MPI_Comm_create_errhandler((MPI_Comm_errhandler_function *)cxx_function, &handler);
    MPII_Errhandler_set_cxx(handler, (procedure *)error_proxy);
    MPI_Comm_set_errhandler(copy, handler);
    MPI_Comm_call_errhandler(copy, MPI_ERR_TAG);

    MPI_Comm_free(&copy);
    return MPI_Finalize();
}
