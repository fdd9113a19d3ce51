// The names that later standards deprecated or removed, which old programs use.
// ranks: 1 2
// needs: MPICH's ABI
#include "check.h"

static void check_bounds(MPI_Datatype *type, MPI_Aint want_lb, MPI_Aint want_ub) {
    MPI_Aint lb, ub, extent;
    MPI_Type_commit(type);
    MPI_Type_lb(*type, &lb);
    MPI_Type_ub(*type, &ub);
    MPI_Type_extent(*type, &extent);
    CHECK_EQ(lb, want_lb);
    CHECK_EQ(ub, want_ub);
    CHECK_EQ(extent, want_ub - want_lb);
}

static const int *selected(MPI_Datatype *type, int count) {
    static const int grid[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};
    static int in[10];
    MPI_Sendrecv(grid, count, *type, next(), 0, in, 10, MPI_INT, previous(), 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(type);
    return in;
}

static void datatypes(void) {
    MPI_Datatype t, pair;
    const int *in;
    MPI_Type_hvector(2, 2, 12, MPI_INT, &t);
    check_bounds(&t, 0, 20);
    in = selected(&t, 1);
    CHECK_LIST(in, 0, 1, 3, 4);

    MPI_Type_hindexed(2, (int[]){1, 2}, (MPI_Aint[]){20, 4}, MPI_INT, &t);
    check_bounds(&t, 4, 24);
    in = selected(&t, 1);
    CHECK_LIST(in, 5, 1, 2);

    MPI_Type_struct(3, (int[]){1, 1, 1}, (MPI_Aint[]){-4, 4, 8}, (MPI_Datatype[]){MPI_LB, MPI_INT, MPI_UB}, &t);
    check_bounds(&t, -4, 8);
    MPI_Type_contiguous(2, t, &pair);
    check_bounds(&pair, -4, 20);
    MPI_Type_free(&pair);
    in = selected(&t, 3);
    CHECK_LIST(in, 1, 4, 7);

    MPI_Aint address;
    MPI_Address(&t, &address);
    CHECK_EQ(address, (MPI_Aint)&t);
}

static int deletions;

static int count_deletion(MPI_Comm comm, int key, void *value, void *state) {
    (void)comm, (void)key;
    CHECK(value == &rank && state == &size);
    deletions++;
    return MPI_SUCCESS;
}

static void attributes(void) {
    int key, found, *value;
    MPI_Comm copy;
    MPI_Keyval_create(MPI_DUP_FN, count_deletion, &key, &size);
    MPI_Attr_put(WORLD, key, &rank);
    MPI_Comm_dup(WORLD, &copy);
    MPI_Attr_delete(WORLD, key);
    MPI_Attr_get(WORLD, key, &value, &found);
    CHECK(!found && deletions == 1);
    MPI_Attr_get(copy, key, &value, &found);
    CHECK(found && value == &rank);
    MPI_Keyval_free(&key);
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
    MPI_Comm_free(&copy);
    CHECK_EQ(deletions, 2);
    MPI_Attr_get(WORLD, MPI_TAG_UB, &value, &found);
    CHECK(found && *value >= 32767);
}

static int handled;

static void note_error(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    handled = class_of(*code);
}

static void error_handlers(void) {
    MPI_Errhandler handler, got;
    MPI_Errhandler_create(note_error, &handler);
    MPI_Errhandler_set(WORLD, handler);
    MPI_Errhandler_get(WORLD, &got);
    CHECK_EQ(got, handler);
    MPI_Errhandler_free(&got);
    MPI_Errhandler_free(&handler);
    MPI_Send(&rank, 1, MPI_INT, size, 0, WORLD);
    CHECK_EQ(handled, MPI_ERR_RANK);
}

int main(void) {
    start();
    datatypes();
    attributes();
    error_handlers();
    return finish();
}
