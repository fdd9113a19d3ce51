// The group constructors keep the order that the standard gives.
// ranks: 5
#include "check.h"

static MPI_Group world;

// Checks a group's members, as world ranks, and frees it.
#define CHECK_GROUP(group, ...) check_group(&group, (int[]){__VA_ARGS__}, LENGTH(((int[]){__VA_ARGS__})))

static void check_group(MPI_Group *group, const int *want, int want_size) {
    int n, own, want_own = MPI_UNDEFINED, members[5];
    MPI_Group_size(*group, &n);
    CHECK_EQ(n, want_size);
    MPI_Group_translate_ranks(*group, n, (int[]){0, 1, 2, 3, 4}, world, members);
    for (int i = 0; i < n; i++) {
        CHECK_EQ(members[i], want[i]);
        want_own = want[i] == rank ? i : want_own;
    }
    MPI_Group_rank(*group, &own);
    CHECK_EQ(own, want_own);
    MPI_Group_free(group);
    CHECK_EQ(*group, MPI_GROUP_NULL);
}

static int compare(MPI_Group a, MPI_Group b) {
    int result;
    MPI_Group_compare(a, b, &result);
    return result;
}

int main(void) {
    MPI_Group a, b, g;
    int ranks[3];
    start();
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 3, (int[]){4, 0, 2}, &a);
    MPI_Group_excl(world, 2, (int[]){3, 0}, &b);

    MPI_Group_union(a, b, &g);
    CHECK_GROUP(g, 4, 0, 2, 1);
    MPI_Group_intersection(a, b, &g);
    CHECK_GROUP(g, 4, 2);
    MPI_Group_difference(world, a, &g);
    CHECK_GROUP(g, 1, 3);
    MPI_Group_range_incl(world, 2, (int[][3]){{4, 1, -2}, {1, 1, 1}}, &g);
    CHECK_GROUP(g, 4, 2, 1);
    MPI_Group_range_excl(world, 1, (int[][3]){{0, 4, 3}}, &g);
    CHECK_EQ(compare(g, b), MPI_IDENT);
    CHECK_GROUP(g, 1, 2, 4);
    MPI_Group_range_incl(world, 1, (int[][3]){{0, 4, 2}}, &g);
    CHECK_EQ(compare(g, a), MPI_SIMILAR);
    CHECK_EQ(compare(g, b), MPI_UNEQUAL);
    CHECK_GROUP(g, 0, 2, 4);

    MPI_Group_difference(a, world, &g);
    CHECK_EQ(g, MPI_GROUP_EMPTY);
    MPI_Group_free(&g);
    MPI_Group_translate_ranks(a, 3, (int[]){0, 1, MPI_PROC_NULL}, b, ranks);
    CHECK_LIST(ranks, 2, MPI_UNDEFINED, MPI_PROC_NULL);
    CHECK_GROUP(a, 4, 0, 2);
    CHECK_GROUP(b, 1, 2, 4);
    MPI_Group_free(&world);
    return finish();
}
