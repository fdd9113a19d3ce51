/* The program's callbacks, and the few functions that are not generated. */
#include "translate.h"

int PMPI_Abi_get_version(int *abi_major, int *abi_minor)
{
    int result = native.Abi_get_version(abi_major, abi_minor); /* checks the addresses */
    if (result == MPI_SUCCESS) {
        *abi_major = MPI_ABI_VERSION;
        *abi_minor = MPI_ABI_SUBVERSION;
    }
    return conclude(result);
}
PROFILED(MPI_Abi_get_version);

/* The engine calls reductions, attribute callbacks and error handlers through a
 * proxy if it is given one, as it does for MPICH's C++ library. */

#define RELAY_REDUCTION(function_type, count_type)                                                             \
    static void call_##function_type(void *in, void *inout, count_type count, int type, function_type *function) \
    {                                                                                                          \
        function(in, inout, &count, &(MPI_Datatype){standard_datatype(type)});                                 \
    }                                                                                                          \
    void relay_##function_type(int op) { native.Op_set_cxx(op, call_##function_type); }

RELAY_REDUCTION(MPI_User_function, int)
RELAY_REDUCTION(MPI_User_function_c, MPI_Count)

#define RELAY_ATTRIBUTES(Kind, kind)                                                                               \
    static int copy_##kind(MPI_##Kind##_copy_attr_function *function, int owner, int keyval, void *state,          \
                           int form, void *value, void *copy, int *flag)                                           \
    {                                                                                                              \
        (void)form;                                                                                                \
        if ((intptr_t)function != (intptr_t)MPI_COMM_DUP_FN)                                                       \
            return native_errorcode(function(standard_##kind(owner), keyval, state, value, copy, flag));           \
        *(void **)copy = value;                                                                                    \
        *flag = 1;                                                                                                 \
        return MPI_SUCCESS;                                                                                        \
    }                                                                                                              \
    static int delete_##kind(MPI_##Kind##_delete_attr_function *function, int owner, int keyval, int form,         \
                             void *value, void *state)                                                             \
    {                                                                                                              \
        (void)form;                                                                                                \
        return native_errorcode(function(standard_##kind(owner), keyval, value, state));                           \
    }                                                                                                              \
    void relay_MPI_##Kind##_copy_attr_function(int keyval) { native.Keyval_set_proxy(keyval, copy_##kind, delete_##kind); }

RELAY_ATTRIBUTES(Comm, comm)
RELAY_ATTRIBUTES(Type, datatype)
RELAY_ATTRIBUTES(Win, win)

/* An error handler may longjmp or throw, so it waits here until the call's outputs are translated. */
static __thread struct due_handler {
    void (*call)(const struct due_handler *, int *code);
    void *function;
    intptr_t object;
    int code;
} due __attribute__((tls_model("initial-exec")));

int call_due_handler(int result)
{
    const struct due_handler handler = due;
    if (handler.call == NULL)
        return standard_errorcode(result);
    due.call = NULL;
    int code = standard_errorcode(handler.code);
    handler.call(&handler, &code);
    return result == MPI_SUCCESS ? result : code;
}

#define RELAY_ERRORS(Kind, kind, native_type)                                                                      \
    static void handle_##kind(const struct due_handler *handler, int *code)                                        \
    {                                                                                                              \
        MPI_##Kind##_errhandler_function *function = handler->function;                                            \
        function(&(MPI_##Kind){standard_##kind(handler->object)}, code);                                           \
    }                                                                                                              \
    static void defer_##kind(int form, native_type *object, int *code, void *function)                             \
    {                                                                                                              \
        (void)form;                                                                                                \
        due = (struct due_handler){handle_##kind, function, *object, *code};                                       \
    }                                                                                                              \
    void relay_MPI_##Kind##_errhandler_function(int errhandler) { native.Errhandler_set_cxx(errhandler, defer_##kind); }

RELAY_ERRORS(Comm, comm, int)
RELAY_ERRORS(File, file, intptr_t)
RELAY_ERRORS(Session, session, int)
RELAY_ERRORS(Win, win, int)

/* A generalized request's own callbacks, any of which may be null. Its free callback frees this. */
struct operation {
    MPI_Grequest_query_function *query;
    MPI_Grequest_free_function *free;
    MPI_Grequest_cancel_function *cancel;
    void *state;
};

static int query_operation(void *state, MPI_Status *native_status)
{
    const struct operation *o = state;
    struct native_status *filled = (struct native_status *)native_status;
    MPI_Status status = {0};
    store_status(&status, filled);
    int result = o->query ? o->query(o->state, &status) : MPI_SUCCESS;
    lend_status(filled, &status);
    filled->source = native_rank(status.MPI_SOURCE);
    filled->tag = native_tag(status.MPI_TAG);
    filled->error = native_errorcode(status.MPI_ERROR);
    return native_errorcode(result);
}

static int free_operation(void *state)
{
    struct operation o = *(struct operation *)state;
    free(state);
    return o.free ? native_errorcode(o.free(o.state)) : MPI_SUCCESS;
}

static int cancel_operation(void *state, int complete)
{
    const struct operation *o = state;
    return o->cancel ? native_errorcode(o->cancel(o->state, complete)) : MPI_SUCCESS;
}

int PMPI_Grequest_start(MPI_Grequest_query_function *query_fn, MPI_Grequest_free_function *free_fn,
                        MPI_Grequest_cancel_function *cancel_fn, void *extra_state, MPI_Request *request)
{
    struct operation *o = allocate(1, sizeof *o);
    *o = (struct operation){query_fn, free_fn, cancel_fn, extra_state};
    int started = UNSET;
    int result = native.Grequest_start(query_operation, free_operation, cancel_operation, o, request ? &started : NULL);
    if (started != UNSET)
        *request = standard_request(started);
    else
        free(o);
    return conclude(result);
}
PROFILED(MPI_Grequest_start);

/* A data representation lasts as long as the process. The list keeps leak checkers quiet. */
struct representation {
    void *read, *write;
    MPI_Datarep_extent_function *extent;
    void *state;
    struct representation *next;
};

static struct representation *representations;

static struct representation *new_representation(struct representation given)
{
    struct representation *r = allocate(1, sizeof *r);
    *r = given;
    r->next = __atomic_exchange_n(&representations, r, __ATOMIC_RELAXED);
    return r;
}

/* The engine passes its own handle where the prototypes have an MPI_Datatype. */
static MPI_Datatype passed_datatype(MPI_Datatype type) { return standard_datatype((int)(intptr_t)type); }

static int file_extent(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    const struct representation *r = state;
    return r->extent(passed_datatype(type), extent, r->state);
}

#define CONVERSION(direction, suffix, count_type)                                                                  \
    static int direction##_converted##suffix(void *user, MPI_Datatype type, count_type count, void *file,          \
                                             MPI_Offset position, void *state)                                     \
    {                                                                                                              \
        const struct representation *r = state;                                                                    \
        MPI_Datarep_conversion_function##suffix *function = r->direction;                                          \
        return function(user, passed_datatype(type), count, file, position, r->state);                             \
    }

#define REGISTER_DATAREP(suffix, count_type)                                                                       \
    CONVERSION(read, suffix, count_type)                                                                           \
    CONVERSION(write, suffix, count_type)                                                                          \
    int PMPI_Register_datarep##suffix(const char *datarep, MPI_Datarep_conversion_function##suffix *read,          \
                                      MPI_Datarep_conversion_function##suffix *write,                              \
                                      MPI_Datarep_extent_function *extent, void *state)                            \
    {                                                                                                              \
        struct representation *r = new_representation((struct representation){read, write, extent, state, NULL});  \
        return conclude(native.Register_datarep##suffix(datarep, read ? read_converted##suffix : NULL,             \
                                                        write ? write_converted##suffix : NULL,                    \
                                                        extent ? file_extent : NULL, r));                          \
    }                                                                                                              \
    PROFILED(MPI_Register_datarep##suffix)

REGISTER_DATAREP(, int);
REGISTER_DATAREP(_c, MPI_Count);
