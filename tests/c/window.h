// One window of ints at a time, in any flavour, and epochs of any kind on it.
#ifndef WINDOW_H
#define WINDOW_H

#include "check.h"

enum { CREATED, ALLOCATED, SHARED, DYNAMIC, FLAVOURS };
enum { FENCE, POST_START, EXCLUSIVE_LOCK, SHARED_LOCK, LOCK_ALL, EPOCHS };
enum { GUARD = 16, UNTOUCHED = -7 };

static MPI_Win win;
static MPI_Comm team; // the window's ranks: for a shared one, those of this host
static int flavour, me, members, left, right;
static int *memory, length; // where it is our own, GUARD ints lie on either side
static MPI_Aint bases[MAX_RANKS];

// The displacement of a target's element.
static inline MPI_Aint at(int target, long index) {
    return flavour == DYNAMIC ? MPI_Aint_add(bases[target], index * (MPI_Aint)sizeof(int)) : index;
}

static inline int memory_is_ours(void) { return flavour == CREATED || flavour == DYNAMIC; }

// Returns once every rank has done so, and all accesses before it are over.
static inline void reset(int value) {
    MPI_Barrier(team);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, me, 0, win);
    fill(memory, length, value);
    MPI_Win_unlock(me, win);
    MPI_Barrier(team);
}

// Makes what all ranks did in their passive epochs visible to our loads.
static inline void settle(void) {
    MPI_Barrier(team);
    MPI_Win_lock(MPI_LOCK_SHARED, me, 0, win);
    MPI_Win_unlock(me, win);
}

static inline void open_window(int in_flavour, int ints) {
    MPI_Aint bytes = ints * sizeof(int), base;
    flavour = in_flavour;
    length = ints;
    // The ranks are reversed, so that one of the world cannot pass for one of the window.
    if (flavour == SHARED)
        MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &team);
    else
        MPI_Comm_split(WORLD, 0, -rank, &team);
    me = rank_in(team);
    members = size_of(team);
    left = (me + members - 1) % members;
    right = (me + 1) % members;
    if (memory_is_ours()) {
        memory = (int *)allocate(bytes + 2 * GUARD * sizeof(int)) + GUARD;
        fill(memory - GUARD, ints + 2 * GUARD, UNTOUCHED);
    }
    if (flavour == CREATED) {
        LC(MPI_Win_create)(memory, bytes, sizeof(int), MPI_INFO_NULL, team, &win);
    } else if (flavour == ALLOCATED) {
        LC(MPI_Win_allocate)(bytes, sizeof(int), MPI_INFO_NULL, team, &memory, &win);
    } else if (flavour == SHARED) {
        LC(MPI_Win_allocate_shared)(bytes, sizeof(int), MPI_INFO_NULL, team, &memory, &win);
    } else {
        MPI_Win_create_dynamic(MPI_INFO_NULL, team, &win);
        MPI_Win_attach(win, memory, bytes);
        MPI_Get_address(memory, &base);
        MPI_Allgather(&base, 1, MPI_AINT, bases, 1, MPI_AINT, team);
    }
    reset(UNTOUCHED);
}

static inline long differing(const int *array, long n, int value) {
    long found = 0;
    for (long i = 0; i < n; i++)
        found += array[i] != value;
    return found;
}

static inline void close_window(void) {
    if (flavour == DYNAMIC) {
        MPI_Barrier(team);
        MPI_Win_detach(win, memory);
    }
    MPI_Win_free(&win);
    CHECK_EQ(win, MPI_WIN_NULL);
    if (memory_is_ours()) {
        CHECK_EQ(differing(memory - GUARD, GUARD, UNTOUCHED) + differing(memory + length, GUARD, UNTOUCHED), 0);
        free(memory - GUARD);
    }
    MPI_Comm_free(&team);
}

// Calls MPI_Win_post or MPI_Win_start for one rank.
static inline int towards(int (*call)(MPI_Group, int, MPI_Win), int peer, int assertion) {
    MPI_Group all, one;
    MPI_Win_get_group(win, &all);
    MPI_Group_incl(all, 1, &peer, &one);
    int code = call(one, assertion, win);
    MPI_Group_free(&one);
    MPI_Group_free(&all);
    return code;
}

// In this epoch every rank may access the one to its right.
static inline void begin_epoch(int kind) {
    if (kind == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else if (kind == POST_START) {
        towards(MPI_Win_post, left, 0);
        towards(MPI_Win_start, right, 0);
    } else {
        MPI_Barrier(team); // the target may still be reading its memory
        if (kind == LOCK_ALL)
            MPI_Win_lock_all(0, win);
        else
            MPI_Win_lock(kind == SHARED_LOCK ? MPI_LOCK_SHARED : MPI_LOCK_EXCLUSIVE, right, 0, win);
    }
}

static inline void end_epoch(int kind) {
    if (kind == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (kind == POST_START) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else {
        if (kind == LOCK_ALL)
            MPI_Win_unlock_all(win);
        else
            MPI_Win_unlock(right, win);
        settle();
    }
}

static inline MPI_Datatype every(int stride, int count) {
    MPI_Datatype type;
    MPI_Type_vector(count, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    return type;
}

#endif
