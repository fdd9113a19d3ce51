// Attributes of communicators and datatypes, and when their callbacks run.
// ranks: 1 2
#include "check.h"

static int values[4], state;
static int deleted[8], deletions; // indices into values

static int copy_next(MPI_Comm object, int key, void *extra, void *value, void *copy, int *keep) {
    (void)object, (void)key;
    CHECK(extra == &state);
    *(int **)copy = (int *)value + 1;
    *keep = 1;
    return MPI_SUCCESS;
}

static int note_deletion(MPI_Comm object, int key, void *value, void *extra) {
    (void)object, (void)key;
    CHECK(extra == &state);
    CHECK_EQ(size_of(WORLD), size); // a callback may call MPI, even from MPI_Finalize
    deleted[deletions++] = (int *)value - values;
    return MPI_SUCCESS;
}

static int copy_next_of_type(MPI_Datatype type, int key, void *extra, void *value, void *copy, int *keep) {
    CHECK(type != MPI_DATATYPE_NULL);
    return copy_next(WORLD, key, extra, value, copy, keep);
}

static int note_deletion_of_type(MPI_Datatype type, int key, void *value, void *extra) {
    CHECK_EQ(type == MPI_INT, value == &values[0]);
    return note_deletion(WORLD, key, value, extra);
}

static int refuse_copy(MPI_Comm comm, int key, void *extra, void *value, void *copy, int *keep) {
    (void)comm, (void)key, (void)extra, (void)value, (void)copy, (void)keep;
    return MPI_ERR_OTHER;
}

static int *comm_value(MPI_Comm comm, int key) {
    int *value, found;
    MPI_Comm_get_attr(comm, key, &value, &found);
    return found ? value : NULL;
}

static int *type_value(MPI_Datatype type, int key) {
    int *value, found;
    MPI_Type_get_attr(type, key, &value, &found);
    return found ? value : NULL;
}

static void on_communicators(void) {
    int key, kept, dropped;
    MPI_Comm comm, copy;
    MPI_Comm_create_keyval(copy_next, note_deletion, &key, &state);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &kept, NULL);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &dropped, NULL);
    MPI_Comm_dup(WORLD, &comm);
    CHECK(comm_value(comm, key) == NULL);
    MPI_Comm_set_attr(comm, key, &values[0]);
    MPI_Comm_set_attr(comm, key, &values[1]);
    MPI_Comm_set_attr(comm, kept, &values[3]);
    MPI_Comm_set_attr(comm, dropped, &values[3]);
    MPI_Comm_dup(comm, &copy);
    CHECK(comm_value(copy, key) == &values[2] && comm_value(copy, kept) == &values[3]);
    CHECK(comm_value(copy, dropped) == NULL);
    MPI_Comm_delete_attr(comm, key);
    CHECK(comm_value(comm, key) == NULL);
    MPI_Comm_free_keyval(&key); // its callbacks outlive it
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
    MPI_Comm_free(&copy);
    CHECK_EQ(deletions, 3);
    CHECK_LIST(deleted, 0, 1, 2);

    MPI_Comm_create_keyval(refuse_copy, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(comm, key, NULL);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Comm_dup(comm, &copy), MPI_ERR_OTHER);
    MPI_Comm_free(&comm);
}

static void on_datatypes(void) {
    int key;
    MPI_Datatype type, copy;
    deletions = 0;
    MPI_Type_create_keyval(copy_next_of_type, note_deletion_of_type, &key, &state);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Type_set_attr(type, key, &values[2]);
    MPI_Type_set_attr(MPI_INT, key, &values[0]);
    MPI_Type_dup(type, &copy);
    CHECK(type_value(copy, key) == &values[3] && type_value(MPI_INT, key) == &values[0]);
    MPI_Type_delete_attr(MPI_INT, key);
    CHECK(type_value(MPI_INT, key) == NULL);
    MPI_Type_free_keyval(&key);
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
    MPI_Type_free(&copy);
    MPI_Type_free(&type);
    CHECK_EQ(deletions, 3);
    CHECK_LIST(deleted, 0, 3, 2);
}

static void finalize_clears_self_newest_first(void) {
    deletions = 0;
    for (int i = 0, key; i < 3; i++) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, note_deletion, &key, &state);
        MPI_Comm_set_attr(MPI_COMM_SELF, key, &values[i]);
    }
    MPI_Finalize();
    CHECK_EQ(deletions, 3);
    CHECK_LIST(deleted, 2, 1, 0);
}

int main(void) {
    start();
    on_communicators();
    on_datatypes();
    finalize_clears_self_newest_first();
    return finish();
}
