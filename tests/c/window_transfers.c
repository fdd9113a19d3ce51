// Puts, gets and accumulates reach the right elements, in every flavour of
// window, under every kind of synchronisation and with any datatypes.
// ranks: 1 2 3
// build: -DLARGE_COUNT
#include <stddef.h>
#include <unistd.h>

#include "window.h"

enum { SMALL = 16, LARGE = 40000 };

static void in_epoch(int kind) {
    int out[2] = {10 + me, 20 + me}, in[3] = {0, 0, 0}, old[2] = {0, 0};
    reset(1);
    begin_epoch(kind);
    LC(MPI_Put)(out, 2, MPI_INT, right, at(right, 1), 2, MPI_INT, win);
    LC(MPI_Accumulate)(out, 2, MPI_INT, right, at(right, 4), 2, MPI_INT, MPI_SUM, win);
    LC(MPI_Get_accumulate)(out, 2, MPI_INT, old, 2, MPI_INT, right, at(right, 4), 2, MPI_INT, MPI_SUM, win);
    LC(MPI_Put)(NULL, 0, MPI_INT, right, at(right, 0), 0, MPI_INT, win);
    LC(MPI_Put)(out, 2, MPI_INT, MPI_PROC_NULL, 0, 2, MPI_INT, win);
    LC(MPI_Get)(&in[2], 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
    end_epoch(kind);
    CHECK_LIST(memory, 1, 10 + left, 20 + left, 1, 21 + 2 * left, 41 + 2 * left, 1);
    CHECK_LIST(old, 11 + me, 21 + me);
    begin_epoch(kind);
    LC(MPI_Get)(in, 2, MPI_INT, right, at(right, 2), 2, MPI_INT, win);
    end_epoch(kind);
    CHECK_LIST(in, 20 + me, 1, 0);
}

// Each layout has four ints, at these positions from its start.
static const int places[][4] = {{0, 1, 2, 3}, {0, 3, 6, 9}, {5, 4, -2, 1}, {0, 2, 4, 6}, {4, 5, 7, 8}};
enum { LAYOUTS = LENGTH(places), START = 3 };

// Returns the count that goes with the type.
static int make_layout(int layout, MPI_Datatype *type) {
    if (layout == 0)
        MPI_Type_contiguous(2, MPI_INT, type);
    else if (layout == 1)
        MPI_Type_vector(4, 1, 3, MPI_INT, type);
    else if (layout == 2)
        MPI_Type_create_indexed_block(4, 1, places[2], MPI_INT, type);
    else if (layout == 3)
        MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), type);
    else
        MPI_Type_create_subarray(2, (int[]){3, 3}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_C, MPI_INT, type);
    MPI_Type_commit(type);
    return layout == 0 ? 2 : layout == 3 ? 4 : 1;
}

static void lay_out(int *array, int layout, int from, int factor) {
    fill(array, SMALL, UNTOUCHED);
    for (int i = 0; i < 4; i++)
        array[START + places[layout][i]] = factor * (10 * from + i + 1);
}

static void check_layout(const int *array, int layout, int from, int factor) {
    int want[SMALL];
    lay_out(want, layout, from, factor);
    for (int i = 0; i < SMALL; i++)
        CHECK_EQ(array[i], want[i]);
}

// Every pair of layouts has its own part of the window.
static void datatypes(void) {
    enum { PAIRS = LAYOUTS * LAYOUTS };
    int out[PAIRS][SMALL], in[PAIRS][SMALL], old[PAIRS][SMALL];
    reset(UNTOUCHED);
    for (int step = 0; step < 3; step++) {
        begin_epoch(FENCE);
        for (int p = 0; p < PAIRS; p++) {
            MPI_Datatype origin, target, result;
            int n = make_layout(p / LAYOUTS, &origin), m = make_layout(p % LAYOUTS, &target);
            int k = make_layout((p + 1) % LAYOUTS, &result);
            MPI_Aint where = at(right, p * SMALL + START);
            if (step == 0) {
                lay_out(out[p], p / LAYOUTS, me, 1);
                fill(in[p], SMALL, UNTOUCHED);
                fill(old[p], SMALL, UNTOUCHED);
                LC(MPI_Put)(out[p] + START, n, origin, right, where, m, target, win);
            } else if (step == 1) {
                LC(MPI_Accumulate)(out[p] + START, n, origin, right, where, m, target, MPI_SUM, win);
                LC(MPI_Get_accumulate)(out[p] + START, n, origin, old[p] + START, k, result, right, where, m, target, MPI_SUM, win);
            } else {
                LC(MPI_Get)(in[p] + START, n, origin, right, where, m, target, win);
            }
            // The transfers are still under way.
            MPI_Type_free(&origin);
            MPI_Type_free(&target);
            MPI_Type_free(&result);
        }
        end_epoch(FENCE);
    }
    for (int p = 0; p < PAIRS; p++) {
        check_layout(memory + p * SMALL, p % LAYOUTS, left, 3);
        check_layout(old[p], (p + 1) % LAYOUTS, me, 2);
        check_layout(in[p], p / LAYOUTS, me, 3);
    }
}

// The origin names a struct by absolute addresses; the target holds it in another order.
static void mixed_struct(void) {
    struct record { char letter; double real; } out = {'a' + me, me + 0.5}, in = {0, 0};
    MPI_Aint absolute[2], relative[2] = {0, 8};
    MPI_Datatype parts[2] = {MPI_DOUBLE, MPI_CHAR}, from, to, target;
    int ones[2] = {1, 1};
    MPI_Get_address(&out.real, &absolute[0]);
    MPI_Get_address(&out.letter, &absolute[1]);
    MPI_Type_create_struct(2, ones, absolute, parts, &from);
    MPI_Type_create_struct(2, ones, (MPI_Aint[]){offsetof(struct record, real), 0}, parts, &to);
    MPI_Type_create_struct(2, ones, relative, parts, &target);
    MPI_Type_commit(&from);
    MPI_Type_commit(&to);
    MPI_Type_commit(&target);
    begin_epoch(EXCLUSIVE_LOCK);
    LC(MPI_Put)(MPI_BOTTOM, 1, from, right, at(right, 0), 1, target, win);
    MPI_Win_flush(right, win);
    LC(MPI_Get)(&in, 1, to, right, at(right, 0), 1, target, win);
    end_epoch(EXCLUSIVE_LOCK);
    CHECK(in.letter == out.letter && in.real == out.real);
    CHECK_EQ(((char *)memory)[8], 'a' + left);
    MPI_Type_free(&from);
    MPI_Type_free(&to);
    MPI_Type_free(&target);
}

// A finished request or a local flush frees the buffer, which is overwritten at once.
static void requests_and_flushes(int n, int stride) {
    int *out = allocate(n * sizeof(int)), *in = allocate(n * sizeof(int)), done = 0;
    MPI_Datatype target = every(stride, n);
    MPI_Aint where = at(right, 0);
    MPI_Request requests[2];
    reset(UNTOUCHED);
    begin_epoch(LOCK_ALL);
    for (int i = 0; i < n; i++)
        out[i] = 100 * i + me;
    LC(MPI_Rput)(out, n, MPI_INT, right, where, 1, target, win, &requests[0]);
    LC(MPI_Rput)(out, n, MPI_INT, MPI_PROC_NULL, 0, 1, target, win, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(requests[0] == MPI_REQUEST_NULL && requests[1] == MPI_REQUEST_NULL);
    fill(out, n, 1);
    MPI_Win_flush_all(win);
    LC(MPI_Raccumulate)(out, n, MPI_INT, right, where, 1, target, MPI_SUM, win, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    fill(out, n, 2);
    LC(MPI_Accumulate)(out, n, MPI_INT, right, where, 1, target, MPI_SUM, win);
    MPI_Win_flush_local(right, win);
    fill(out, n, 4);
    LC(MPI_Accumulate)(out, n, MPI_INT, right, where, 1, target, MPI_SUM, win);
    MPI_Win_flush_local_all(win);
    fill(out, n, 8);
    LC(MPI_Rget_accumulate)(out, n, MPI_INT, in, n, MPI_INT, right, where, 1, target, MPI_SUM, win, &requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    for (int i = 0; i < n; i++)
        CHECK_EQ(in[i], 100 * i + me + 7);
    MPI_Win_flush(right, win);
    LC(MPI_Rget)(in, n, MPI_INT, right, where, 1, target, win, &requests[0]);
    while (!done)
        MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE);
    for (int i = 0; i < n; i++)
        CHECK_EQ(in[i], 100 * i + me + 15);
    MPI_Barrier(team);
    MPI_Win_sync(win);
    for (int i = 0; i < n * stride; i++)
        CHECK_EQ(memory[i], i % stride ? UNTOUCHED : 100 * (i / stride) + left + 15);
    end_epoch(LOCK_ALL);
    MPI_Type_free(&target);
    free(out);
    free(in);
}

// One fence ends an epoch and begins the next, in which the value moves on.
static void chained_fences(void) {
    reset(me);
    MPI_Win_fence(0, win);
    for (int step = 0; step < members; step++) {
        LC(MPI_Put)(&memory[step], 1, MPI_INT, right, at(right, step + 1), 1, MPI_INT, win);
        MPI_Win_fence(step == members - 1 ? MPI_MODE_NOSUCCEED : MPI_MODE_NOSTORE, win);
        CHECK_EQ(memory[step + 1], (me + members - step - 1) % members);
    }
}

static void tested_exposure(void) {
    int done = -1;
    reset(UNTOUCHED);
    towards(MPI_Win_post, left, MPI_MODE_NOCHECK);
    MPI_Win_test(win, &done);
    CHECK_EQ(done, 0);
    MPI_Barrier(team);
    towards(MPI_Win_start, right, MPI_MODE_NOCHECK);
    LC(MPI_Put)(&me, 1, MPI_INT, right, at(right, 0), 1, MPI_INT, win);
    MPI_Win_complete(win);
    while (!done)
        MPI_Win_test(win, &done);
    CHECK_EQ(memory[0], left);

    // Epochs end though they have no access, or no rank.
    begin_epoch(POST_START);
    end_epoch(POST_START);
    MPI_Win_post(MPI_GROUP_EMPTY, 0, win);
    MPI_Win_start(MPI_GROUP_EMPTY, 0, win);
    end_epoch(POST_START);
}

// Rank 0 stores until it posts, so a put that came early would be lost.
static void late_post(void) {
    MPI_Group all;
    MPI_Win_get_group(win, &all);
    reset(UNTOUCHED);
    if (me == 0) {
        usleep(2000);
        fill(memory, members, UNTOUCHED);
        MPI_Win_post(all, 0, win);
    }
    towards(MPI_Win_start, 0, 0);
    LC(MPI_Put)(&me, 1, MPI_INT, 0, at(0, me), 1, MPI_INT, win);
    MPI_Win_complete(win);
    if (me == 0) {
        MPI_Win_wait(win);
        for (int r = 0; r < members; r++)
            CHECK_EQ(memory[r], r);
    }
    MPI_Group_free(&all);
}

int main(void) {
    start();
    for (int f = 0; f < FLAVOURS; f++) {
        open_window(f, 2 * LARGE);
        for (int kind = 0; kind < EPOCHS; kind++)
            in_epoch(kind);
        datatypes();
        mixed_struct();
        requests_and_flushes(3, 1);
        requests_and_flushes(LARGE, 1);
        requests_and_flushes(LARGE, 2);
        chained_fences();
        tested_exposure();
        late_post();
        close_window();
    }
    return finish();
}
