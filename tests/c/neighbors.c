// Distributed graphs, and the neighbourhood collectives in every form on every kind of topology.
// ranks: 1 2 3 4
// build: -DLARGE_COUNT
#include "forms.h"

enum { MAX_DEGREE = 150, LONG = 20000, NONE = -1 };

// Block i comes from rank from[i], whose block sent_as[i] it is.
static int indegree, outdegree, from[MAX_DEGREE], sent_as[MAX_DEGREE];

static int element(int sender, int block, int i) { return (i * MAX_DEGREE + block) * MAX_RANKS + sender; }

// The v and w calls receive in reverse order.
static void exchange(MPI_Comm comm, int n) {
    int *out = allocate(sizeof(int) * n * (outdegree + 1)), *in = allocate(sizeof(int) * (n * indegree + 1));
    count_t counts[MAX_DEGREE];
    displ_t forwards[MAX_DEGREE], backwards[MAX_DEGREE];
    MPI_Aint forward_bytes[MAX_DEGREE], backward_bytes[MAX_DEGREE];
    MPI_Datatype types[MAX_DEGREE];
    for (int b = 0; b < MAX_DEGREE; b++) {
        counts[b] = n, types[b] = MPI_INT;
        forwards[b] = b * n, backwards[b] = (indegree - 1 - b) * n;
        forward_bytes[b] = forwards[b] * sizeof(int), backward_bytes[b] = backwards[b] * sizeof(int);
    }
    for (int i = 0; i < n * outdegree; i++)
        out[i] = element(rank, i / n, i % n);
    for (int call = 0; call < 5; call++) {
        fill(in, n * indegree + 1, NONE);
        if (call == 0)
            COLLECTIVE(Neighbor_allgather, Ineighbor_allgather, out, n, MPI_INT, in, n, MPI_INT, comm);
        else if (call == 1)
            COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, out, n, MPI_INT, in, counts, backwards, MPI_INT, comm);
        else if (call == 2)
            COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, out, n, MPI_INT, in, n, MPI_INT, comm);
        else if (call == 3)
            COLLECTIVE(Neighbor_alltoallv, Ineighbor_alltoallv, out, counts, forwards, MPI_INT, in, counts, backwards, MPI_INT, comm);
        else
            COLLECTIVE(Neighbor_alltoallw, Ineighbor_alltoallw, out, counts, forward_bytes, types, in, counts, backward_bytes, types, comm);
        for (int b = 0; b < indegree; b++) {
            const int *block = in + (call == 0 || call == 2 ? forwards : backwards)[b];
            for (int i = 0; i < n; i++)
                CHECK_EQ(block[i], from[b] == MPI_PROC_NULL ? NONE : element(from[b], call < 2 ? 0 : sent_as[b], i));
        }
        CHECK_EQ(in[n * indegree], NONE);
    }
    free(out);
    free(in);
}

// Works on a duplicate, which must have kept the topology.
static void exchanges(MPI_Comm comm) {
    MPI_Comm dup;
    MPI_Comm_dup(comm, &dup);
    MPI_Comm_free(&comm);
    for (form = 0; form < FORMS; form++) {
        exchange(dup, 0);
        exchange(dup, 3);
    }
    for (form = 0; form < PERSISTENT; form++)
        exchange(dup, LONG);
    MPI_Comm_free(&dup);
}

// The last dimension has one rank, and the others one or two.
static void grid(int periodic) {
    int dims[] = {0, 0, 1}, periods[] = {periodic, periodic, periodic};
    MPI_Comm comm;
    MPI_Dims_create(size, 3, dims);
    MPI_Cart_create(WORLD, 3, dims, periods, 0, &comm);
    indegree = outdegree = 6;
    for (int d = 0; d < 3; d++) {
        MPI_Cart_shift(comm, d, 1, &from[2 * d], &from[2 * d + 1]);
        sent_as[2 * d] = 2 * d + 1, sent_as[2 * d + 1] = 2 * d;
    }
    exchanges(comm);
}

static void star(void) {
    int index[MAX_RANKS], edges[2 * MAX_RANKS];
    MPI_Comm comm;
    for (int r = 0; r < size; r++)
        index[r] = size - 1 + r;
    for (int r = 1; r < size; r++)
        edges[r - 1] = r, edges[size - 2 + r] = 0;
    MPI_Graph_create(WORLD, size, index, edges, 0, &comm);
    indegree = outdegree = rank == 0 ? size - 1 : 1;
    for (int b = 0; b < indegree; b++)
        from[b] = rank == 0 ? b + 1 : 0, sent_as[b] = rank == 0 ? 0 : rank - 1;
    exchanges(comm);
}

// A ring of repeated edges, more than a collective usually has in flight.
static void thick_ring(void) {
    int to[MAX_DEGREE], weights[2] = {NONE, NONE}, ends[2], counts[3], kind;
    MPI_Comm comm;
    indegree = outdegree = 70;
    for (int b = 0; b < indegree; b++)
        from[b] = previous(), to[b] = next(), sent_as[b] = b;
    MPI_Dist_graph_create_adjacent(WORLD, indegree, from, MPI_UNWEIGHTED, outdegree, to, MPI_UNWEIGHTED, MPI_INFO_NULL, 1, &comm);
    MPI_Topo_test(comm, &kind);
    CHECK_EQ(kind, MPI_DIST_GRAPH);
    MPI_Dist_graph_neighbors_count(comm, &counts[0], &counts[1], &counts[2]);
    CHECK_LIST(counts, 70, 70, 0);
    MPI_Dist_graph_neighbors(comm, 1, &ends[0], &weights[0], 1, &ends[1], &weights[1]);
    CHECK_LIST(ends, previous(), next());
    CHECK_LIST(weights, NONE, NONE);
    exchanges(comm);
}

// The last rank alone describes two edges from rank 0 to each rank.
static void fan(void) {
    int to[MAX_DEGREE], weights[MAX_DEGREE], in_weights[2], counts[3], source = 0, degree = 2 * size;
    MPI_Comm comm;
    for (int b = 0; b < degree; b++)
        to[b] = b / 2, weights[b] = 10 + b;
    if (rank == size - 1)
        MPI_Dist_graph_create(WORLD, 1, &source, &degree, to, weights, MPI_INFO_NULL, 0, &comm);
    else
        MPI_Dist_graph_create(WORLD, 0, NULL, NULL, NULL, MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &comm);
    indegree = 2, outdegree = rank == 0 ? degree : 0;
    MPI_Dist_graph_neighbors_count(comm, &counts[0], &counts[1], &counts[2]);
    CHECK_LIST(counts, indegree, outdegree, 1);
    fill(to, degree, NONE), fill(weights, degree, NONE);
    MPI_Dist_graph_neighbors(comm, 2, from, in_weights, degree, to, weights);
    CHECK_LIST(from, 0, 0);
    CHECK_LIST(in_weights, 10 + 2 * rank, 11 + 2 * rank);
    for (int b = 0; b < degree; b++)
        CHECK(rank == 0 ? to[b] == b / 2 && weights[b] == 10 + b : to[b] == NONE && weights[b] == NONE);
    MPI_Dist_graph_neighbors(comm, 2, from, MPI_UNWEIGHTED, degree, to, MPI_UNWEIGHTED);
    CHECK_CLASS(MPI_Dist_graph_neighbors(comm, 2, from, NULL, degree, to, weights), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Graphdims_get(comm, &counts[0], &counts[1]), MPI_ERR_TOPOLOGY);
    sent_as[0] = 2 * rank, sent_as[1] = 2 * rank + 1;
    exchanges(comm);
}

static void bad_input(void) {
    int zero = 0, one = 1, minus = -5, data[4] = {0};
    MPI_Comm comm;
    CHECK_CLASS(MPI_Dist_graph_neighbors_count(WORLD, data, data + 1, data + 2), MPI_ERR_TOPOLOGY);
    CHECK_CLASS(MPI_Dist_graph_create(WORLD, 1, &size, &one, &zero, &one, MPI_INFO_NULL, 0, &comm), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Dist_graph_create(WORLD, 1, &zero, &minus, &zero, &one, MPI_INFO_NULL, 0, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Dist_graph_create(WORLD, 1, &zero, &one, &zero, &minus, MPI_INFO_NULL, 0, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Dist_graph_create(WORLD, 1, &zero, &one, &zero, MPI_WEIGHTS_EMPTY, MPI_INFO_NULL, 0, &comm), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Dist_graph_create_adjacent(WORLD, 1, &rank, &one, 1, &size, &one, MPI_INFO_NULL, 0, &comm), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Dist_graph_create_adjacent(WORLD, 1, &rank, &one, 1, &rank, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &comm), MPI_ERR_TOPOLOGY);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &rank, &one, 1, &rank, &one, MPI_INFO_NULL, 0, &comm);
    for (form = 0; form < FORMS; form++) {
        CHECK_CLASS(COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, data, 1, MPI_INT, data + 2, 1, MPI_INT, WORLD), MPI_ERR_TOPOLOGY);
        CHECK_CLASS(COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, MPI_IN_PLACE, 1, MPI_INT, data, 1, MPI_INT, comm), MPI_ERR_BUFFER);
        CHECK_CLASS(COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, data, 1, MPI_INT, data + 2, -1, MPI_INT, comm), MPI_ERR_COUNT);
        CHECK_CLASS(COLLECTIVE(Neighbor_alltoall, Ineighbor_alltoall, data, 2, MPI_INT, data + 2, 1, MPI_INT, comm), MPI_ERR_TRUNCATE);
        CHECK_CLASS(COLLECTIVE(Neighbor_allgatherv, Ineighbor_allgatherv, data, 1, MPI_INT, data + 2, NULL, NULL, MPI_INT, comm), MPI_ERR_ARG);
    }
    MPI_Comm_free(&comm);
}

int main(void) {
    start();
    grid(0);
    grid(1);
    star();
    thick_ring();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    fan();
    bad_input();
    return finish();
}
