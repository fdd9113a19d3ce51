// Intercommunicators between groups of unequal size, and their collectives.
// ranks: 2 3 5
#include "check.h"

// The low side is the first third of the world, rounded up.
static int low, split, me, locals, remotes;
static MPI_Comm inter;

static int remote(int r) { return low ? split + r : r; } // as a world rank

static int remote_sum(void) {
    int sum = 0;
    for (int r = 0; r < remotes; r++)
        sum += remote(r);
    return sum;
}

static void check_shape(MPI_Comm comm) {
    int flag, n, last = remotes - 1, in_world, got = -1;
    MPI_Group group, world;
    MPI_Comm_test_inter(comm, &flag);
    MPI_Comm_remote_size(comm, &n);
    CHECK(flag && n == remotes && rank_in(comm) == me && size_of(comm) == locals);
    MPI_Comm_remote_group(comm, &group);
    MPI_Comm_group(WORLD, &world);
    MPI_Group_translate_ranks(group, 1, &last, world, &in_world);
    CHECK_EQ(in_world, remote(last));
    MPI_Group_free(&group);
    MPI_Group_free(&world);

    MPI_Request sends[MAX_RANKS];
    for (int r = 0; r < remotes; r++)
        MPI_Isend(&rank, 1, MPI_INT, r, 0, comm, &sends[r]);
    for (int r = 0; r < remotes; r++) {
        MPI_Status status;
        MPI_Recv(&got, 1, MPI_INT, MPI_ANY_SOURCE, 0, comm, &status);
        CHECK_EQ(got, remote(status.MPI_SOURCE));
    }
    MPI_Waitall(remotes, sends, MPI_STATUSES_IGNORE);
}

static void derived(void) {
    MPI_Comm comm;
    MPI_Group local, first;
    int result, n, sum;
    MPI_Comm_dup(inter, &comm);
    MPI_Comm_compare(inter, comm, &result);
    CHECK_EQ(result, MPI_CONGRUENT);
    check_shape(comm);
    MPI_Comm_free(&comm);

    MPI_Intercomm_merge(inter, low, &comm); // the low side asks to come last
    CHECK_EQ(rank_in(comm), low ? remotes + me : me);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, size * (size - 1) / 2);
    MPI_Comm_free(&comm);

    MPI_Comm_split(inter, me, 0, &comm); // pairs; a colour that one side lacks gives nothing
    CHECK_EQ(comm != MPI_COMM_NULL, me < remotes);
    if (comm != MPI_COMM_NULL) {
        MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, comm);
        CHECK_EQ(sum, remote(me));
        MPI_Comm_free(&comm);
    }

    MPI_Comm_group(inter, &local);
    MPI_Group_incl(local, 1, (int[]){0}, &first);
    MPI_Comm_create(inter, first, &comm);
    CHECK_EQ(comm != MPI_COMM_NULL, me == 0);
    if (comm != MPI_COMM_NULL) {
        MPI_Comm_remote_size(comm, &n);
        CHECK_EQ(n, 1);
        MPI_Comm_free(&comm);
    }
    MPI_Group_free(&first);
    MPI_Group_free(&local);
}

// The root is the last rank of one side.
static void rooted(int root_is_low) {
    int root_side = low == root_is_low, is_root = root_side && me == locals - 1;
    int root = is_root ? MPI_ROOT : root_side ? MPI_PROC_NULL : remotes - 1;
    int all[MAX_RANKS], ones[MAX_RANKS], reversed[MAX_RANKS], value = rank;
    for (int r = 0; r < remotes; r++)
        ones[r] = 1, reversed[r] = remotes - 1 - r;

    MPI_Bcast(&value, 1, MPI_INT, root, inter);
    CHECK_EQ(value, root_side ? rank : remote(root));
    value = -1;
    MPI_Reduce(&rank, &value, 1, MPI_INT, MPI_SUM, root, inter);
    CHECK_EQ(value, is_root ? remote_sum() : -1);

    MPI_Gather(&rank, 1, MPI_INT, all, 1, MPI_INT, root, inter);
    for (int r = 0; is_root && r < remotes; r++)
        CHECK_EQ(all[r], remote(r));
    value = -1;
    MPI_Scatter(all, 1, MPI_INT, &value, 1, MPI_INT, root, inter);
    CHECK_EQ(value, root_side ? -1 : rank);

    MPI_Gatherv(&rank, 1, MPI_INT, all, ones, reversed, MPI_INT, root, inter);
    for (int r = 0; is_root && r < remotes; r++)
        CHECK_EQ(all[reversed[r]], remote(r));
    value = -1;
    MPI_Scatterv(all, ones, reversed, MPI_INT, &value, 1, MPI_INT, root, inter);
    CHECK_EQ(value, root_side ? -1 : rank);
}

static void unrooted(void) {
    int out[MAX_RANKS], in[5][MAX_RANKS], ones[MAX_RANKS], reversed[MAX_RANKS], bytes[MAX_RANKS], sum;
    MPI_Datatype types[MAX_RANKS];
    for (int r = 0; r < remotes; r++) {
        out[r] = 100 * rank + r;
        ones[r] = 1, reversed[r] = remotes - 1 - r, bytes[r] = r * sizeof(int), types[r] = MPI_INT;
    }
    MPI_Barrier(inter);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, inter);
    CHECK_EQ(sum, remote_sum());
    MPI_Allgather(&rank, 1, MPI_INT, in[0], 1, MPI_INT, inter);
    MPI_Allgatherv(&rank, 1, MPI_INT, in[1], ones, reversed, MPI_INT, inter);
    MPI_Alltoall(out, 1, MPI_INT, in[2], 1, MPI_INT, inter);
    MPI_Alltoallv(out, ones, reversed, MPI_INT, in[3], ones, reversed, MPI_INT, inter);
    MPI_Alltoallw(out, ones, bytes, types, in[4], ones, bytes, types, inter);
    for (int r = 0; r < remotes; r++) {
        CHECK_EQ(in[0][r], remote(r));
        CHECK_EQ(in[1][reversed[r]], remote(r));
        CHECK_EQ(in[2][r], 100 * remote(r) + me);
        CHECK_EQ(in[3][reversed[r]], 100 * remote(r) + locals - 1 - me);
        CHECK_EQ(in[4][r], 100 * remote(r) + me);
    }
}

// Both sides' vectors have locals * remotes elements.
static void scattered_sums(void) {
    int out[MAX_RANKS * MAX_RANKS], in[2][MAX_RANKS], counts[MAX_RANKS];
    for (int i = 0; i < locals * remotes; i++)
        out[i] = rank + i;
    fill(counts, locals, remotes);
    MPI_Reduce_scatter_block(out, in[0], remotes, MPI_INT, MPI_SUM, inter);
    MPI_Reduce_scatter(out, in[1], counts, MPI_INT, MPI_SUM, inter);
    for (int i = 0; i < remotes; i++) {
        CHECK_EQ(in[0][i], remote_sum() + remotes * (me * remotes + i));
        CHECK_EQ(in[1][i], in[0][i]);
    }
}

int main(void) {
    MPI_Comm side;
    int flag;
    start();
    split = (size + 2) / 3;
    low = rank < split;
    MPI_Comm_split(WORLD, low, 0, &side);
    me = rank_in(side), locals = size_of(side), remotes = size - locals;
    MPI_Intercomm_create(side, locals - 1, WORLD, remote(remotes - 1), 42, &inter);
    MPI_Comm_test_inter(side, &flag);
    CHECK(!flag);
    MPI_Comm_free(&side);

    check_shape(inter);
    derived();
    rooted(0);
    rooted(1);
    unrooted();
    scattered_sums();
    MPI_Comm_free(&inter);
    return finish();
}
