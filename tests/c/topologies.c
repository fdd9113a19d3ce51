// Cartesian and graph topologies, each leaving some ranks out.
// ranks: 7
#include "check.h"

static int kind_of(MPI_Comm comm) {
    int kind;
    MPI_Topo_test(comm, &kind);
    return kind;
}

static void factors(void) {
    int even[3] = {0, 0, 0}, fixed[3] = {0, 3, 0}, prime[2] = {0, 0};
    MPI_Dims_create(60, 3, even);
    CHECK_LIST(even, 5, 4, 3);
    MPI_Dims_create(24, 3, fixed);
    CHECK_LIST(fixed, 4, 3, 2);
    MPI_Dims_create(7, 2, prime);
    CHECK_LIST(prime, 7, 1);
}

// Two rows of three; only the rows wrap around.
static void grid(void) {
    int dims[2] = {2, 3}, periods[2] = {0, 1}, coords[2], row = rank / 3, column = rank % 3, n, source, dest;
    MPI_Comm made, cart, line;
    MPI_Cart_map(WORLD, 2, dims, periods, &n);
    CHECK_EQ(n, rank < 6 ? rank : MPI_UNDEFINED);
    MPI_Cart_create(WORLD, 2, dims, periods, 0, &made);
    CHECK_EQ(made == MPI_COMM_NULL, rank >= 6);
    if (made == MPI_COMM_NULL)
        return;
    MPI_Comm_dup(made, &cart);
    MPI_Comm_free(&made);
    CHECK_EQ(kind_of(cart), MPI_CART);
    MPI_Cartdim_get(cart, &n);
    CHECK_EQ(n, 2);
    fill(dims, 2, -1);
    fill(periods, 2, -1);
    MPI_Cart_get(cart, 2, dims, periods, coords);
    CHECK_LIST(dims, 2, 3);
    CHECK_LIST(periods, 0, 1);
    CHECK_LIST(coords, row, column);
    MPI_Cart_coords(cart, 5, 2, coords);
    CHECK_LIST(coords, 1, 2);
    MPI_Cart_rank(cart, (int[]){1, -2}, &n);
    CHECK_EQ(n, 4);

    MPI_Cart_shift(cart, 0, 1, &source, &dest);
    CHECK_EQ(source, row == 0 ? MPI_PROC_NULL : rank - 3);
    CHECK_EQ(dest, row == 1 ? MPI_PROC_NULL : rank + 3);
    MPI_Cart_shift(cart, 1, -4, &source, &dest);
    MPI_Sendrecv(&rank, 1, MPI_INT, dest, 0, &n, 1, MPI_INT, source, 0, cart, MPI_STATUS_IGNORE);
    CHECK_EQ(n, 3 * row + (column + 1) % 3);

    MPI_Cart_sub(cart, (int[]){0, 1}, &line);
    MPI_Cart_get(line, 1, dims, periods, coords);
    CHECK(dims[0] == 3 && periods[0] == 1 && coords[0] == column);
    MPI_Allreduce(&rank, &n, 1, MPI_INT, MPI_SUM, line);
    CHECK_EQ(n, 9 * row + 3);
    MPI_Comm_free(&line);
    MPI_Comm_free(&cart);
}

static void graph(void) {
    const int index[] = {2, 3, 4, 6}, edges[] = {1, 3, 0, 3, 0, 2};
    int got_index[4], got_edges[6], nodes, n;
    MPI_Comm comm;
    MPI_Graph_map(WORLD, 4, index, edges, &n);
    CHECK_EQ(n, rank < 4 ? rank : MPI_UNDEFINED);
    MPI_Graph_create(WORLD, 4, index, edges, 0, &comm);
    CHECK_EQ(comm == MPI_COMM_NULL, rank >= 4);
    if (comm == MPI_COMM_NULL)
        return;
    CHECK_EQ(kind_of(comm), MPI_GRAPH);
    MPI_Graphdims_get(comm, &nodes, &n);
    CHECK(nodes == 4 && n == 6);
    MPI_Graph_get(comm, 4, 6, got_index, got_edges);
    CHECK(memcmp(got_index, index, sizeof index) == 0 && memcmp(got_edges, edges, sizeof edges) == 0);
    MPI_Graph_neighbors_count(comm, 3, &n);
    CHECK_EQ(n, 2);
    MPI_Graph_neighbors(comm, 0, 2, got_edges);
    CHECK_LIST(got_edges, 1, 3);
    MPI_Comm_free(&comm);
}

int main(void) {
    start();
    CHECK_EQ(kind_of(WORLD), MPI_UNDEFINED);
    factors();
    grid();
    graph();
    return finish();
}
