/* Error codes, the lengths of arrays, and outputs that depend on another argument. */
#include "translate.h"

/* The engine's codes have their class in these bits, under a serial number. */
#define CLASS_MASK 127

static bool is_class(int code)
{
    return code <= CLASS_MASK || (code >= MPI_T_ERR_CANNOT_INIT && code <= MPI_T_ERR_PVAR_NO_ATOMIC);
}

/* The program's own codes follow MPI_ERR_LASTCODE in both ABIs. The numbers from there on
 * are rotated, so that whatever a callback returns comes back to the program unchanged. */
static int rotated(int code, int64_t distance)
{
    const int64_t span = (int64_t)INT_MAX + 1 - MPI_ERR_LASTCODE;
    return (int)(MPI_ERR_LASTCODE + (code - MPI_ERR_LASTCODE + distance + span) % span);
}

int native_failure(int code)
{
    if (code >= MPI_ERR_LASTCODE)
        return rotated(code, NATIVE_ERR_LASTCODE - MPI_ERR_LASTCODE);
    return is_class(code) ? native_class(code) : (code & ~CLASS_MASK) | native_serial_class(code & CLASS_MASK);
}

int standard_failure(int code)
{
    if (code >= MPI_ERR_LASTCODE)
        return rotated(code, MPI_ERR_LASTCODE - NATIVE_ERR_LASTCODE);
    return is_class(code) ? standard_class(code) : (code & ~CLASS_MASK) | standard_serial_class(code & CLASS_MASK);
}

void *allocate(MPI_Count count, size_t size)
{
    size_t bytes;
    void *memory = __builtin_mul_overflow(count, size, &bytes) ? NULL : malloc(bytes);
    if (memory == NULL)
        give_up("no memory to translate an argument of %lld elements", (long long)count);
    return memory;
}

struct shape {
    int rank, peers, indegree, outdegree;
};

/* An invalid communicator is no error here: the call itself reports it. */
static struct shape shape_of(MPI_Comm comm)
{
    struct shape s = {-1, 0, 0, 0};
    native.Comm_shape(native_comm(comm), &s.rank, &s.peers, &s.indegree, &s.outdegree);
    return s;
}

int length_peers(MPI_Comm comm) { return shape_of(comm).peers; }
int length_peersUnlessInPlace(MPI_Comm comm, const void *sendbuf) { return sendbuf == MPI_IN_PLACE ? 0 : length_peers(comm); }
int length_indegree(MPI_Comm comm) { return shape_of(comm).indegree; }
int length_outdegree(MPI_Comm comm) { return shape_of(comm).outdegree; }
bool is_root(MPI_Comm comm, int root) { return root >= 0 && shape_of(comm).rank == root; }

MPI_Count length_degreeSum(const int *degrees, int n)
{
    MPI_Count sum = 0;
    for (int i = 0; degrees != NULL && i < n; i++) {
        if (degrees[i] < 0)
            return 0;
        sum += degrees[i];
    }
    return sum;
}

int length_edgeCount(const int *index, int nnodes)
{
    int edges = 0;
    for (int i = 0; index != NULL && i < nnodes; i++) {
        if (index[i] < edges)
            return 0;
        edges = index[i];
    }
    return edges;
}

/* A predefined attribute is the address of an integer, which must outlast the call. */
void translate_attribute(int keyval, void *attribute_val, int found)
{
    static const int constants[] = {
        MPI_ANY_SOURCE, MPI_PROC_NULL, MPI_WIN_SEPARATE, MPI_WIN_UNIFIED,
        MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_DYNAMIC, MPI_WIN_FLAVOR_SHARED,
    };
    static int last_used_code;
    const int **address = attribute_val;
    int value;
    if (!found)
        return;
    switch (keyval) {
    case MPI_HOST:
    case MPI_IO:
        if (**address >= 0)
            return;
        value = standard_rank(**address);
        break;
    case MPI_WIN_CREATE_FLAVOR:
        value = standard_flavor(**address);
        break;
    case MPI_WIN_MODEL:
        value = standard_model(**address);
        break;
    case MPI_LASTUSEDCODE:
        __atomic_store_n(&last_used_code, standard_failure(**address), __ATOMIC_RELAXED);
        *address = &last_used_code;
        return;
    default:
        return;
    }
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (constants[i] == value)
            *address = &constants[i];
}

/* The integers of an array's type end with its order. Before that a distributed
 * array has its distributions, their arguments and the process grid. */
void translate_contents(int datatype, int *integers)
{
    MPI_Count count, addresses, large_counts, datatypes;
    int combiner;
    if (native.Type_get_envelope_c(datatype, &count, &addresses, &large_counts, &datatypes, &combiner) != MPI_SUCCESS ||
        (combiner != NATIVE_COMBINER_SUBARRAY && combiner != NATIVE_COMBINER_DARRAY))
        return;
    int *order = &integers[count - 1];
    *order = standard_order(*order);
    if (combiner == NATIVE_COMBINER_DARRAY) {
        int ndims = integers[2], *dargs = order - 2 * ndims, *distributions = dargs - ndims;
        for (int i = 0; i < ndims; i++) {
            distributions[i] = standard_distribution(distributions[i]);
            dargs[i] = standard_darg(dargs[i]);
        }
    }
}

void translate_detached(void *buffer_addr)
{
    void **buffer = buffer_addr;
    if ((intptr_t)*buffer == NATIVE_BUFFER_AUTOMATIC)
        *buffer = MPI_BUFFER_AUTOMATIC;
}
