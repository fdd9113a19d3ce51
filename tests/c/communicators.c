// Making, comparing, naming and freeing communicators.
// ranks: 1 2 5
#include "check.h"

static int compare(MPI_Comm a, MPI_Comm b) {
    int result;
    MPI_Comm_compare(a, b, &result);
    return result;
}

// Checks that comm holds the world ranks first, first + step and so on, and frees it.
static void check_members(MPI_Comm *comm, int first, int step, int n) {
    int members[MAX_RANKS];
    CHECK_EQ(size_of(*comm), n);
    CHECK_EQ(first + step * rank_in(*comm), rank);
    MPI_Allgather(&rank, 1, MPI_INT, members, 1, MPI_INT, *comm);
    for (int i = 0; i < n; i++)
        CHECK_EQ(members[i], first + step * i);
    MPI_Comm_free(comm);
    CHECK_EQ(*comm, MPI_COMM_NULL);
}

static void splitting(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    CHECK_EQ(compare(WORLD, WORLD), MPI_IDENT);
    CHECK_EQ(compare(WORLD, comm), MPI_CONGRUENT);
    CHECK_EQ(compare(comm, MPI_COMM_SELF), size > 1 ? MPI_UNEQUAL : MPI_CONGRUENT);
    check_members(&comm, 0, 1, size);
    MPI_Comm_split(WORLD, 9, -rank, &comm);
    CHECK_EQ(compare(WORLD, comm), size > 1 ? MPI_SIMILAR : MPI_CONGRUENT);
    check_members(&comm, size - 1, -1, size);
    MPI_Comm_split(WORLD, rank % 2, 0, &comm);
    check_members(&comm, rank % 2, 2, (size + 1 - rank % 2) / 2);
    MPI_Comm_split(WORLD, rank == 0 ? MPI_UNDEFINED : 0, 0, &comm);
    CHECK_EQ(comm == MPI_COMM_NULL, rank == 0);
    if (rank > 0)
        check_members(&comm, 1, 1, size - 1);
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    check_members(&comm, rank, 1, 1);
}

static void from_groups(void) {
    MPI_Comm comm;
    MPI_Group world, even;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{0, size - 1, 2}}, &even);
    MPI_Comm_create(WORLD, even, &comm);
    CHECK_EQ(comm == MPI_COMM_NULL, rank % 2);
    if (rank % 2 == 0) {
        check_members(&comm, 0, 2, (size + 1) / 2);
        MPI_Comm_create_group(WORLD, even, 5, &comm); // the odd ranks take no part
        check_members(&comm, 0, 2, (size + 1) / 2);
    }
    MPI_Comm_dup(WORLD, &comm); // all still agree on the next one
    check_members(&comm, 0, 1, size);
    MPI_Group_free(&even);
    MPI_Group_free(&world);
}

static void freeing_with_traffic(void) {
    MPI_Comm comm;
    MPI_Request requests[2];
    int got = -1;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Irecv(&got, 1, MPI_INT, previous(), 0, comm, &requests[0]);
    MPI_Issend(&rank, 1, MPI_INT, next(), 0, comm, &requests[1]);
    MPI_Comm_free(&comm);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK_EQ(got, previous());
}

static void names(void) {
    char name[MPI_MAX_OBJECT_NAME];
    int length;
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Comm_get_name(WORLD, name, &length);
    CHECK_TEXT(name, "MPI_COMM_WORLD");
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_get_name(comm, name, &length);
    CHECK_TEXT(name, "");
    MPI_Comm_set_name(comm, "100% rows");
    MPI_Comm_get_name(comm, name, &length);
    CHECK_TEXT(name, "100% rows");
    CHECK_EQ(length, 9);
    MPI_Comm_free(&comm);

    MPI_Type_get_name(MPI_DOUBLE, name, &length);
    CHECK_TEXT(name, "MPI_DOUBLE");
    char too_long[2 * MPI_MAX_OBJECT_NAME] = {0};
    memset(too_long, 'n', sizeof too_long - 1);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_name(type, too_long);
    MPI_Type_get_name(type, name, &length);
    CHECK_EQ(length, MPI_MAX_OBJECT_NAME - 1);
    CHECK_EQ(strspn(name, "n"), length);
    MPI_Type_free(&type);
}

int main(void) {
    start();
    splitting();
    from_groups();
    freeing_with_traffic();
    names();
    return finish();
}
