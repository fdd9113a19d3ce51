// What a window tells about itself, what can be hung on it, and its memory.
// ranks: 1 3
// build: -DLARGE_COUNT
#include "session.h"
#include "window.h"

static void *attribute(int key) {
    void *value = NULL;
    int found = 0;
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(found);
    return value;
}

static void description(void) {
    const int flavours[] = {MPI_WIN_FLAVOR_CREATE, MPI_WIN_FLAVOR_ALLOCATE, MPI_WIN_FLAVOR_SHARED, MPI_WIN_FLAVOR_DYNAMIC};
    int dynamic = flavour == DYNAMIC, relation, n = -1;
    CHECK(attribute(MPI_WIN_BASE) == (dynamic ? MPI_BOTTOM : memory));
    CHECK_EQ(*(MPI_Aint *)attribute(MPI_WIN_SIZE), dynamic ? 0 : length * sizeof(int));
    CHECK_EQ(*(int *)attribute(MPI_WIN_DISP_UNIT), dynamic ? 1 : sizeof(int));
    CHECK_EQ(*(int *)attribute(MPI_WIN_CREATE_FLAVOR), flavours[flavour]);
    CHECK_EQ(*(int *)attribute(MPI_WIN_MODEL), MPI_WIN_UNIFIED);
#ifndef MPI_ABI
    CHECK_EQ(MPI_Win_f2c(MPI_Win_c2f(win)), win);
#endif
    CHECK_EQ(MPI_Win_fromint(MPI_Win_toint(win)), win);

    MPI_Group ours, teams;
    MPI_Win_get_group(win, &ours);
    MPI_Comm_group(team, &teams);
    MPI_Group_compare(ours, teams, &relation);
    CHECK_EQ(relation, MPI_IDENT);
    MPI_Group_free(&ours);
    MPI_Group_free(&teams);

    char name[MPI_MAX_OBJECT_NAME] = "x";
    MPI_Win_get_name(win, name, &n);
    CHECK_TEXT(name, "");
    MPI_Win_set_name(win, "halo");
    MPI_Win_get_name(win, name, &n);
    CHECK_TEXT(name, "halo");
    CHECK_EQ(n, 4);
}

// MPI_PROC_NULL stands for the lowest rank with memory, even if that is out of reach.
static void lowest_memory(void) {
    MPI_Aint bytes[2];
    displ_t unit;
    void *base;
    LC(MPI_Win_shared_query)(win, 0, &bytes[0], &unit, &base);
    LC(MPI_Win_shared_query)(win, MPI_PROC_NULL, &bytes[1], &unit, &base);
    CHECK_EQ(bytes[1], bytes[0]);
}

static void hints(void) {
    MPI_Info info;
    MPI_Win_get_info(win, &info);
    CHECK_TEXT(value_of(info, "no_locks"), "false");
    CHECK_TEXT(take_value(&info, "accumulate_ordering"), "rar,raw,war,waw");
    info = info_with("accumulate_ordering", "none");
    MPI_Info_set(info, "unheard_of", "1");
    MPI_Win_set_info(win, info);
    MPI_Info_free(&info);
    MPI_Win_get_info(win, &info);
    CHECK_TEXT(value_of(info, "unheard_of"), "(missing)");
    CHECK_TEXT(take_value(&info, "accumulate_ordering"), "none");
}

static MPI_Win seen_window;
static int seen_code, errors;

// The attribute counts its own deletions.
static int note_deletion(MPI_Win window, int key, void *value, void *state) {
    CHECK(key != MPI_KEYVAL_INVALID && state == &seen_window);
    seen_window = window;
    ++*(int *)value;
    return MPI_SUCCESS;
}

static void attributes_and_close(void) {
    int key, found = 1, deletions[3] = {0, 0, 0};
    void *value;
    MPI_Win old = win;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, note_deletion, &key, &seen_window);
    MPI_Win_set_attr(win, key, &deletions[0]);
    MPI_Win_set_attr(win, key, &deletions[1]);
    CHECK(attribute(key) == &deletions[1]);
    CHECK_LIST(deletions, 1, 0, 0);
    MPI_Win_delete_attr(win, key);
    MPI_Win_get_attr(win, key, &value, &found);
    CHECK(!found);
    MPI_Win_set_attr(win, key, &deletions[2]);
    MPI_Win_free_keyval(&key);
    CHECK_EQ(key, MPI_KEYVAL_INVALID);
    CHECK_LIST(deletions, 1, 1, 0);
    seen_window = MPI_WIN_NULL;
    close_window();
    CHECK_LIST(deletions, 1, 1, 1);
    CHECK_EQ(seen_window, old);
}

#ifndef MPI_ABI
static void store_error(MPI_Win window, int code, void *state) {
    seen_window = window;
    *(int *)state = code;
}
#endif

static void note_error(MPI_Win *window, int *code, ...) {
    seen_window = *window;
    seen_code = *code;
    errors++;
}

static void handlers(void) {
    MPI_Errhandler ours, got;
    MPI_Win_get_errhandler(win, &got);
    CHECK_EQ(got, MPI_ERRORS_ARE_FATAL);
    MPI_Win_create_errhandler(note_error, &ours);
    MPI_Win_set_errhandler(win, ours);
    MPI_Win_get_errhandler(win, &got);
    CHECK_EQ(got, ours);
    MPI_Errhandler_free(&got);
    MPI_Errhandler_free(&ours);
    errors = 0;
    CHECK_EQ(MPI_Win_call_errhandler(win, MPI_ERR_OTHER), MPI_SUCCESS);
    CHECK_EQ(seen_window, win);
    CHECK_EQ(seen_code, MPI_ERR_OTHER);
    MPI_Win_unlock(right, win);
    CHECK_CLASS(seen_code, MPI_ERR_RMA_SYNC);
    CHECK_EQ(errors, 2);

#ifndef MPI_ABI
    static int code;
    MPIX_Win_create_errhandler_x(store_error, NULL, &code, &ours);
    MPI_Win_set_errhandler(win, ours);
    MPI_Errhandler_free(&ours);
    seen_window = MPI_WIN_NULL;
    MPI_Win_call_errhandler(win, MPI_ERR_RMA_RANGE);
    CHECK_EQ(seen_window, win);
    CHECK_EQ(code, MPI_ERR_RMA_RANGE);
#endif
}

// Rank r has r ints, so the first has none.
static void shared_memory(const char *noncontiguous) {
    MPI_Comm host;
    MPI_Info info = info_with("alloc_shared_noncontig", noncontiguous);
    MPI_Aint bytes;
    displ_t unit;
    int *mine, *theirs, *first;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    int r = rank_in(host), n = size_of(host);
    LC(MPI_Win_allocate_shared)(r * sizeof(int), sizeof(int), info, host, &mine, &win);
    MPI_Info_free(&info);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    fill(mine, r, 100 + r);
    MPI_Win_sync(win);
    MPI_Barrier(host);
    MPI_Win_sync(win);
    LC(MPI_Win_shared_query)(win, MPI_PROC_NULL, &bytes, &unit, &first);
    CHECK_EQ(bytes, n > 1 ? sizeof(int) : 0);
    for (int peer = 0; peer < n; peer++) {
        LC(MPI_Win_shared_query)(win, peer, &bytes, &unit, &theirs);
        CHECK_EQ(bytes, peer * sizeof(int));
        CHECK_EQ(unit, sizeof(int));
        CHECK_EQ(differing(theirs, peer, 100 + peer), 0);
        if (peer > 0 && strcmp(noncontiguous, "false") == 0)
            CHECK_EQ(theirs - first, peer * (peer - 1) / 2);
    }
    MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
    MPI_Comm_free(&host);
}

// Displacements count in the target's unit, and a window outlives its communicator.
static void units(void) {
    int cells[MAX_RANKS + 1];
    MPI_Comm comm;
    fill(cells, LENGTH(cells), UNTOUCHED);
    MPI_Comm_dup(WORLD, &comm);
    LC(MPI_Win_create)(cells, sizeof cells, (rank + 1) * sizeof(int), MPI_INFO_NULL, comm, &win);
    MPI_Comm_free(&comm);
    MPI_Win_fence(0, win);
    LC(MPI_Put)(&rank, 1, MPI_INT, next(), 1, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
    CHECK_EQ(cells[rank + 1], previous());
    CHECK_EQ(differing(cells, LENGTH(cells), UNTOUCHED), 1);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN); // which no window inherits
    for (int f = 0; f < FLAVOURS; f++) {
        open_window(f, 5 + rank);
        description();
        if (flavour != DYNAMIC)
            lowest_memory();
        hints();
        handlers();
        attributes_and_close();
    }
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    shared_memory("false");
    shared_memory("true");
    units();
    return finish();
}
