// Uses what differs most between the standard ABI and MPICH's, on two ranks, and
// says whose library it ran on.
#include <mpi.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(1)))
#define WORLD MPI_COMM_WORLD

static int rank, on_gompi;

// There are more requests than are translated on the stack.
static void messages(void) {
    enum { N = 300 };
    static int in[N];
    static MPI_Request requests[N + 1];
    static MPI_Status statuses[N + 1];
    for (int i = 0; i < N; i++)
        MPI_Irecv(&in[i], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[i]);
    requests[N] = MPI_REQUEST_NULL;
    for (int i = 0; i < N; i++)
        MPI_Send(&i, 1, MPI_INT, 1 - rank, i, WORLD);
    MPI_Waitall(N + 1, requests, statuses);
    for (int i = 0, count; i < N; i++) {
        MPI_Get_count(&statuses[i], MPI_INT, &count);
        CHECK(in[i] == i && count == 1 && requests[i] == MPI_REQUEST_NULL);
        CHECK(statuses[i].MPI_SOURCE == 1 - rank && statuses[i].MPI_TAG == i);
    }
    CHECK(statuses[N].MPI_SOURCE == MPI_ANY_SOURCE && statuses[N].MPI_TAG == MPI_ANY_TAG);

    MPI_Status status = {.MPI_ERROR = 12345};
    int source;
    MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    MPI_Status_get_source(&status, &source);
    CHECK(source == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && status.MPI_ERROR == 12345);
}

static void add(void *in, void *inout, int *count, MPI_Datatype *type) {
    CHECK(*count == 1 && *type == MPI_INT);
    *(int *)inout += *(int *)in;
}

static void collectives(void) {
    int size, value = rank + 1, out[2] = {rank, rank}, in[2], ones[2] = {1, 1}, at[2] = {0, sizeof(int)};
    MPI_Datatype types[2] = {MPI_INT, MPI_INT};
    MPI_Op op;
    MPI_Comm_size(WORLD, &size);
    MPI_Op_create(add, 1, &op);
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, op, WORLD);
    MPI_Op_free(&op);
    MPI_Alltoallw(out, ones, at, types, in, ones, at, types, WORLD);
    CHECK(size == 2 && value == 3 && op == MPI_OP_NULL && in[0] == 0 && in[1] == 1);
}

static void datatypes(void) {
    int integers[5];
    MPI_Aint unused;
    MPI_Datatype type, element;
    MPI_Type_create_subarray(1, (int[]){4}, (int[]){2}, (int[]){1}, MPI_ORDER_FORTRAN, MPI_DOUBLE_INT, &type);
    MPI_Type_get_contents(type, 5, 0, 1, integers, &unused, &element);
    CHECK(integers[4] == MPI_ORDER_FORTRAN && element == MPI_DOUBLE_INT);
    CHECK(MPI_Type_fromint(MPI_Type_toint(type)) == type && MPI_Comm_toint(WORLD) == 0x101);
    MPI_Type_free(&type);
}

static int handled, refusal;

static void note(MPI_Comm *comm, int *code, ...) {
    CHECK(*comm == WORLD);
    handled = *code;
}

static int refuse(MPI_Comm comm, int key, void *value, void *state) {
    (void)key, (void)value, (void)state;
    CHECK(comm == WORLD);
    return refusal;
}

static void errors(void) {
    MPI_Errhandler handler;
    int class, key;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Error_class(MPI_Bcast(&class, 1, MPI_INT, 2, WORLD), &class);
    CHECK(class == MPI_ERR_ROOT);
    if (!on_gompi)
        return;
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);

    // No number that is a special rank in only the other ABI passes, and codes stay in range.
    for (int i = 0; i < 300; i++) {
        int code = MPI_Probe(-2, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Error_class(code, &class);
        CHECK(code == handled && code < MPI_ERR_LASTCODE && class == MPI_ERR_RANK);
    }
    MPI_Add_error_class(&class);
    CHECK(class == MPI_ERR_LASTCODE + 1);

    // Whatever a callback returns comes back unchanged.
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, refuse, &key, NULL);
    for (long long code = -2; code <= 0x7fffffff; code += code < 17000 ? 1 : code / 3) {
        refusal = MPI_SUCCESS;
        MPI_Comm_set_attr(WORLD, key, NULL);
        refusal = (int)code;
        CHECK(MPI_Comm_delete_attr(WORLD, key) == code);
    }
    refusal = MPI_SUCCESS;
}

static jmp_buf way_out;

static void escape(MPI_Comm *comm, int *code, ...) {
    (void)comm, (void)code;
    longjmp(way_out, 1);
}

// A call has stored its outputs even if its error handler never returns.
static void escapes(void) {
    static MPI_Request request;
    static MPI_Status status;
    static int in, out[2], class;
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(escape, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    for (volatile int all = 0; all < 2; all++) {
        MPI_Irecv(&in, 1, MPI_INT, 1 - rank, 5 + all, WORLD, &request);
        MPI_Send(out, 2, MPI_INT, 1 - rank, 5 + all, WORLD);
        if (setjmp(way_out) == 0) {
            all ? MPI_Waitall(1, &request, &status) : MPI_Wait(&request, &status);
            CHECK(!"the handler was called");
        }
        CHECK(request == MPI_REQUEST_NULL && status.MPI_TAG == 5 + all);
    }
    MPI_Error_class(status.MPI_ERROR, &class);
    CHECK(class == MPI_ERR_TRUNCATE);
}

int main(void) {
    static char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int provided, length;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    CHECK(provided >= MPI_THREAD_FUNNELED);
    MPI_Get_library_version(version, &length);
    on_gompi = strstr(version, "gompi ") != NULL; // MPICH's text has its prefix, which may be ~/.cache/gompi/...
    MPI_Comm_rank(WORLD, &rank);
    messages();
    collectives();
    datatypes();
    errors();
    if (on_gompi)
        escapes();
    MPI_Finalize();
    fputs(on_gompi ? "passed on gompi\n" : "passed on MPICH\n", stdout);
    return 0;
}
