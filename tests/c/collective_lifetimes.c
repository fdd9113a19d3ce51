// What is particular to nonblocking and persistent collectives: they outlive
// their arguments, overlap, and run a user's operation only on the user's threads.
// ranks: 1 2 3
// flags: -pthread
// peers: no
#include "forms.h"
#include <pthread.h>
#include <unistd.h>

static pthread_t main_thread;
static MPI_Datatype pair_handle;
static int destroyed;

static void add_pairs(void *in, void *inout, MPI_Count n, MPI_Datatype type, void *state) {
    int bytes = 0;
    CHECK(pthread_equal(pthread_self(), main_thread));
    CHECK_EQ(*(int *)state, 0);
    CHECK_EQ(type, pair_handle);
    MPI_Type_size(type, &bytes);
    CHECK_EQ(bytes, 2 * sizeof(int));
    for (int i = 0; i < 2 * n; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

#ifdef MPI_ABI
static void add_pairs_plainly(void *in, void *inout, int *n, MPI_Datatype *type) { add_pairs(in, inout, *n, *type, &destroyed); }
#else
static void destroy(void *state) { ++*(int *)state; }
#endif

// Rank 0 frees everything before the others start, and is away when their operands arrive.
static void outlives_arguments(int persistent) {
    int in[2 * MAX_RANKS], out[2], counts[MAX_RANKS];
    MPI_Comm comm;
    MPI_Datatype pair, other;
    MPI_Op op;
    MPI_Request request;
    destroyed = 0;
    fill(counts, size, 1);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    pair_handle = pair;
#ifdef MPI_ABI
    MPI_Op_create(add_pairs_plainly, 1, &op);
#else
    MPIX_Op_create_x(add_pairs, destroy, 1, &destroyed, &op);
#endif
    fill(in, 2 * size, rank + 1);
    if (rank > 0)
        MPI_Barrier(WORLD);
    if (persistent)
        MPI_Reduce_scatter_init(in, out, counts, pair, op, comm, MPI_INFO_NULL, &request);
    else
        MPI_Ireduce_scatter(in, out, counts, pair, op, comm, &request);
    fill(counts, size, -1);
    MPI_Op_free(&op);
    MPI_Type_free(&pair);
    MPI_Comm_free(&comm);
    MPI_Type_contiguous(5, MPI_INT, &other); // would take a freed handle
    if (rank == 0)
        MPI_Barrier(WORLD);
    for (int round = 0; round < (persistent ? 3 : 1); round++) {
        if (persistent) {
            fill(in, 2 * size, rank + 1 + round);
            MPI_Start(&request);
        }
        if (rank == 0)
            usleep(20000);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        int sum = size * (size + 1) / 2 + size * round;
        CHECK_LIST(out, sum, sum);
    }
    if (persistent)
        MPI_Request_free(&request);
#ifndef MPI_ABI
    CHECK_EQ(destroyed, 1);
#endif
    MPI_Type_free(&other);
}

static void any_start_order(void) {
    enum { N = 5 };
    int values[N];
    MPI_Request requests[N];
    for (int i = 0; i < N; i++)
        MPI_Allreduce_init(MPI_IN_PLACE, &values[i], 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[i]);
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < N; i++) {
            int which = (i + rank * round) % N;
            values[which] = 10 * which + round;
            MPI_Start(&requests[which]);
            if (i == rank)
                MPI_Barrier(WORLD);
        }
        MPI_Waitall(N, requests, MPI_STATUSES_IGNORE);
        for (int i = 0; i < N; i++)
            CHECK_EQ(values[i], size * (10 * i + round));
    }
    for (int i = 0; i < N; i++)
        MPI_Request_free(&requests[i]);
}

static void cycles(int n) {
    for (int i = 0; i < n; i++) {
        static int values[1024];
        values[0] = i;
        MPI_Comm comm;
        form = NONBLOCKING + i % 2;
        COLLECTIVE(Allreduce, Iallreduce, MPI_IN_PLACE, values, size == 1 ? 1 : LENGTH(values), MPI_INT, MPI_MAX, WORLD);
        CHECK_EQ(values[0], i);
        if (size == 1) {
            MPI_Dist_graph_create_adjacent(WORLD, 1, &rank, &size, 1, &rank, &size, MPI_INFO_NULL, 0, &comm);
            MPI_Comm_free(&comm);
        }
    }
}

// One rank is quick enough for a million cycles, but only two use scratch. Their
// limit is higher because the collector is still starting; leaked scratch would be 64 MB.
static void memory_stays_flat(void) {
    int n = size == 1 ? 1000000 : 16000;
    cycles(n / 4);
    long before = peak_bytes();
    cycles(n);
    CHECK(peak_bytes() - before < (size == 1 ? 6 : 16) << 20);
}

static void bad_input(void) {
    int value = 0;
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (form = NONBLOCKING; form < FORMS; form++) {
        CHECK_CLASS(COLLECTIVE(Bcast, Ibcast, &value, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
        CHECK_CLASS(COLLECTIVE(Allreduce, Iallreduce, &value, &value, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
        CHECK_CLASS(COLLECTIVE(Bcast, Ibcast, &value, 1, MPI_INT, 0, WORLD), MPI_SUCCESS);
    }
    CHECK_CLASS(MPI_Ibarrier(WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Barrier_init(WORLD, (MPI_Info)MPI_INT, &request), MPI_ERR_INFO);
}

int main(void) {
    main_thread = pthread_self();
    start();
    outlives_arguments(0);
    outlives_arguments(1);
    any_start_order();
    if (size <= 2)
        memory_stays_flat();
    bad_input();
    return finish();
}
