// A wrong access or synchronisation is an error at the origin. It touches no
// memory, and the window stays usable.
// ranks: 1 2 3
// peers: no
// fails: range: MPI_Put; target_disp
#include <stdint.h>

#include "window.h"

enum { INTS = 8 };
static int out[2 * INTS], in[2 * INTS];

// Only the target knows what it has attached, so there the flush may bring the news.
static int flushed(int code) {
    int later = MPI_Win_flush(right, win);
    if (flavour != DYNAMIC)
        CHECK_EQ(later, MPI_SUCCESS);
    return code != MPI_SUCCESS ? code : later;
}

#define CHECK_OUTSIDE(call) CHECK_CLASS(flushed(call), MPI_ERR_RMA_RANGE)

static void refuse(MPI_Aint where, int ints, int count, MPI_Datatype type) {
    CHECK_OUTSIDE(MPI_Put(out, ints, MPI_INT, right, where, count, type, win));
    CHECK_OUTSIDE(MPI_Get(in, ints, MPI_INT, right, where, count, type, win));
    CHECK_OUTSIDE(MPI_Accumulate(out, ints, MPI_INT, right, where, count, type, MPI_SUM, win));
    CHECK_OUTSIDE(MPI_Get_accumulate(out, 1, MPI_INT, in, ints, MPI_INT, right, where, count, type, MPI_SUM, win));
    CHECK_OUTSIDE(MPI_Get_accumulate(out, ints, MPI_INT, in, ints, MPI_INT, right, where, count, type, MPI_REPLACE, win));
}

static void check_untouched(void) {
    CHECK_EQ(differing(memory, INTS, UNTOUCHED), 0);
    CHECK_EQ(differing(in, LENGTH(in), 0), 0);
}

static void outside(void) {
    MPI_Datatype sparse = every(INTS, 2), backwards = every(-1, 2);
    int untouched = UNTOUCHED;
    begin_epoch(LOCK_ALL);
    refuse(at(right, INTS), 1, 1, MPI_INT);
    refuse(at(right, INTS - 1), 2, 2, MPI_INT);
    refuse(at(right, 0), INTS + 1, INTS + 1, MPI_INT);
    refuse(at(right, 0), 2, 1, sparse);
    refuse(at(right, 0), 2, 1, backwards);
    refuse(INT64_MAX / 2 + 1, 1, 1, MPI_INT); // times the unit, this wraps to 0
    refuse(INT64_MAX - 1, 1, 1, MPI_INT);
    CHECK_OUTSIDE(MPI_Fetch_and_op(out, in, MPI_INT, right, at(right, INTS), MPI_SUM, win));
    CHECK_OUTSIDE(MPI_Fetch_and_op(out, in, MPI_INT64_T, right, at(right, INTS - 1), MPI_SUM, win));
    CHECK_OUTSIDE(MPI_Compare_and_swap(out, &untouched, in, MPI_INT, right, at(right, INTS), win));
    CHECK_CLASS(flushed(MPI_Put(out, 1, MPI_INT, right, at(right, -1), 1, MPI_INT, win)),
                flavour == DYNAMIC ? MPI_ERR_RMA_RANGE : MPI_ERR_DISP);
    end_epoch(LOCK_ALL);
    check_untouched();
    MPI_Type_free(&sparse);
    MPI_Type_free(&backwards);
}

static void detached(void) {
    MPI_Barrier(team);
    CHECK_CLASS(MPI_Win_attach(win, memory + 1, sizeof(int)), MPI_ERR_RMA_ATTACH);
    CHECK_EQ(MPI_Win_attach(win, memory + 1, 0), MPI_SUCCESS); // no bytes overlap nothing
    CHECK_EQ(MPI_Win_detach(win, memory + 1), MPI_SUCCESS);
    CHECK(MPI_Win_detach(win, out) != MPI_SUCCESS);
    CHECK_EQ(MPI_Win_detach(win, memory), MPI_SUCCESS);
    begin_epoch(SHARED_LOCK);
    refuse(at(right, 0), 1, 1, MPI_INT);
    end_epoch(SHARED_LOCK);
    check_untouched();
    CHECK_EQ(MPI_Win_attach(win, memory, INTS * sizeof(int)), MPI_SUCCESS);
}

// An access may skip the gap between two regions. One that touches it changes
// neither, however many messages it would take.
static void gap(int ints) {
    MPI_Datatype ends = every(2 * ints - 1, 2), spread = every(2, ints);
    int *data = allocate(2 * ints * sizeof(int));
    fill(data, 2 * ints, 5);
    open_window(DYNAMIC, 2 * ints);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_detach(win, memory);
    MPI_Win_attach(win, memory, (2 * ints - 2) * sizeof(int));
    MPI_Win_attach(win, memory + 2 * ints - 1, sizeof(int));
    begin_epoch(SHARED_LOCK);
    CHECK_OUTSIDE(MPI_Put(data, 2 * ints, MPI_INT, right, at(right, 0), 2 * ints, MPI_INT, win));
    CHECK_OUTSIDE(MPI_Get(data, 2 * ints, MPI_INT, right, at(right, 0), 2 * ints, MPI_INT, win));
    CHECK_OUTSIDE(MPI_Accumulate(data, 2 * ints, MPI_INT, right, at(right, 0), 2 * ints, MPI_INT, MPI_SUM, win));
    CHECK_OUTSIDE(MPI_Put(data, ints, MPI_INT, right, at(right, 0), 1, spread, win));
    CHECK_EQ(flushed(MPI_Put(data, 2, MPI_INT, right, at(right, 0), 1, ends, win)), MPI_SUCCESS);
    end_epoch(SHARED_LOCK);
    CHECK(memory[0] == 5 && memory[2 * ints - 1] == 5);
    CHECK_EQ(differing(memory, 2 * ints, UNTOUCHED), 2);
    CHECK_EQ(differing(data, 2 * ints, 5), 0);
    close_window();
    MPI_Type_free(&ends);
    MPI_Type_free(&spread);
    free(data);
}

static int put(int target) { return MPI_Put(out, 1, MPI_INT, target, at(target, 0), 1, MPI_INT, win); }

#define CHECK_SYNC(call) CHECK_CLASS(call, MPI_ERR_RMA_SYNC)

static void synchronisation(void) {
    int done;
    CHECK_SYNC(put(right));
    CHECK_SYNC(MPI_Win_unlock(right, win));
    CHECK_SYNC(MPI_Win_unlock_all(win));
    CHECK_SYNC(MPI_Win_flush(right, win));
    CHECK_SYNC(MPI_Win_flush_local_all(win));
    CHECK_SYNC(MPI_Win_complete(win));
    CHECK_SYNC(MPI_Win_wait(win));
    CHECK_SYNC(MPI_Win_test(win, &done));

    begin_epoch(SHARED_LOCK);
    CHECK_SYNC(MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win));
    CHECK_SYNC(MPI_Win_lock_all(0, win));
    CHECK_SYNC(towards(MPI_Win_start, right, 0));
    CHECK_SYNC(MPI_Win_fence(0, win));
    CHECK_SYNC(MPI_Win_free(&win));
    if (members > 1)
        CHECK_SYNC(put(me));
    end_epoch(SHARED_LOCK);

    begin_epoch(POST_START);
    CHECK_SYNC(towards(MPI_Win_post, left, 0));
    CHECK_SYNC(towards(MPI_Win_start, right, 0));
    CHECK_SYNC(MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win));
    if (members > 1)
        CHECK_SYNC(put(me));
    end_epoch(POST_START);

    begin_epoch(FENCE);
    end_epoch(FENCE);
    CHECK_SYNC(put(right));
    settle();
    check_untouched();
}

static void add(void *a, void *b, int *n, MPI_Datatype *type) {
    for (int i = 0; *type == MPI_INT && i < *n; i++)
        ((int *)b)[i] += ((int *)a)[i];
}

static void arguments(void) {
    MPI_Aint where = at(right, 0);
    MPI_Op own;
    MPI_Op_create(add, 1, &own);
    CHECK_CLASS(MPI_Win_lock(-5, right, 0, win), MPI_ERR_LOCKTYPE);
    CHECK_CLASS(MPI_Win_fence(1, win), MPI_ERR_ASSERT);
    CHECK_CLASS(MPI_Win_set_attr(win, MPI_WIN_BASE, out), MPI_ERR_KEYVAL);
    if (flavour != DYNAMIC)
        CHECK_CLASS(MPI_Win_attach(win, out, sizeof out), MPI_ERR_RMA_FLAVOR);
    begin_epoch(LOCK_ALL);
    CHECK_CLASS(MPI_Put(out, 1, MPI_INT, members, where, 1, MPI_INT, win), MPI_ERR_RANK);
    CHECK_CLASS(MPI_Put(out, -1, MPI_INT, right, where, 1, MPI_INT, win), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Get(in, 1, MPI_INT, right, where, 1, MPI_DATATYPE_NULL, win), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_Accumulate(out, 1, MPI_INT, right, where, 1, MPI_INT, own, win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Accumulate(out, 1, MPI_FLOAT, right, where, 1, MPI_FLOAT, MPI_BXOR, win), MPI_ERR_OP);
    CHECK_CLASS(MPI_Compare_and_swap(out, out, in, MPI_FLOAT, right, where, win), MPI_ERR_TYPE);
    // More data than the other side describes.
    CHECK(MPI_Put(out, INTS + 1, MPI_INT, right, where, 1, MPI_INT, win) != MPI_SUCCESS);
    CHECK(MPI_Get(in, 1, MPI_INT, right, where, 2, MPI_INT, win) != MPI_SUCCESS);
    end_epoch(LOCK_ALL);
    check_untouched();
    MPI_Op_free(&own);
}

static void creation(void) {
    void *base;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Win_create(out, -1, 1, MPI_INFO_NULL, WORLD, &win), MPI_ERR_SIZE);
    CHECK_CLASS(MPI_Win_allocate(8, 0, MPI_INFO_NULL, WORLD, &base, &win), MPI_ERR_DISP);
    CHECK_CLASS(MPI_Win_fence(0, MPI_WIN_NULL), MPI_ERR_WIN);
}

// Until the program chooses a window's handler, a bad key is an error of no object.
static void foreign_key(void) {
    int key, found;
    void *value;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    open_window(CREATED, INTS);
    CHECK_CLASS(MPI_Win_set_attr(win, key, out), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Win_get_attr(win, MPI_KEYVAL_INVALID, &value, &found), MPI_ERR_KEYVAL);
    CHECK_CLASS(MPI_Win_delete_attr(win, key), MPI_ERR_KEYVAL);
    close_window();
    MPI_Comm_free_keyval(&key);
}

int main(int argc, char **argv) {
    start();
    fill(out, LENGTH(out), 5);
    if (argc > 1 && strcmp(argv[1], "range") == 0) {
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN); // which does not cover a window
        open_window(CREATED, INTS);
        begin_epoch(FENCE);
        MPI_Put(out, 1, MPI_INT, right, INTS, 1, MPI_INT, win);
        return finish();
    }
    for (int f = 0; f < FLAVOURS; f++) {
        open_window(f, INTS);
        MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
        outside();
        if (flavour == DYNAMIC)
            detached();
        synchronisation();
        arguments();
        MPI_Win_set_errhandler(win, MPI_ERRORS_ARE_FATAL);
        begin_epoch(EXCLUSIVE_LOCK);
        MPI_Put(out, INTS, MPI_INT, right, at(right, 0), INTS, MPI_INT, win);
        end_epoch(EXCLUSIVE_LOCK);
        CHECK_EQ(differing(memory, INTS, 5), 0);
        close_window();
    }
    gap(4);
    gap(20000);
    creation();
    foreign_key();
    return finish();
}
