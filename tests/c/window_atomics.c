// Atomic calls give each operation's result and lose no update under
// contention, and locks exclude each other.
// ranks: 1 2 4
#include <complex.h>
#include <stdint.h>

#include "window.h"

enum { ROUNDS = 20, WIDE = 600 };

static int sum_of(int value) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, MPI_SUM, team);
    return value;
}

// One origin's accumulates take effect in order, so no flush parts these.
static void operations(void) {
    const struct { MPI_Op op; int result; } cases[] = {
        {MPI_SUM, 22}, {MPI_PROD, 120}, {MPI_MAX, 12}, {MPI_MIN, 10}, {MPI_LAND, 1},     {MPI_LOR, 1},
        {MPI_LXOR, 0}, {MPI_BAND, 8},   {MPI_BOR, 14}, {MPI_BXOR, 6}, {MPI_REPLACE, 10}, {MPI_NO_OP, 12},
    };
    int ten = 10, old[LENGTH(cases)], new[LENGTH(cases)];
    reset(12);
    begin_epoch(SHARED_LOCK);
    for (int i = 0; i < LENGTH(cases); i++) {
        MPI_Fetch_and_op(&ten, &old[i], MPI_INT, right, at(right, i), cases[i].op, win);
        MPI_Get_accumulate(NULL, 0, MPI_INT, &new[i], 1, MPI_INT, right, at(right, i), 1, MPI_INT, MPI_NO_OP, win);
    }
    end_epoch(SHARED_LOCK);
    for (int i = 0; i < LENGTH(cases); i++) {
        CHECK_EQ(old[i], 12);
        CHECK_EQ(new[i], cases[i].result);
        CHECK_EQ(memory[i], cases[i].result);
    }
}

// All ranks add to two of three elements at rank 0, in three ways.
#define CONTENDED_SUM(type, datatype, one)                                                          \
    do {                                                                                            \
        type add[2] = {0, one}, old[3], all[3];                                                     \
        MPI_Datatype second;                                                                        \
        MPI_Type_create_indexed_block(1, 1, (int[]){1}, datatype, &second);                         \
        MPI_Type_commit(&second);                                                                   \
        reset(0);                                                                                   \
        MPI_Win_lock_all(0, win);                                                                   \
        MPI_Accumulate(add, 2, datatype, 0, at(0, 0), 2, datatype, MPI_SUM, win);                   \
        MPI_Get_accumulate(&add[1], 1, datatype, old, 1, datatype, 0, at(0, 0), 1, second, MPI_SUM, win); \
        MPI_Fetch_and_op(&add[1], &old[1], datatype, 0, at(0, 0), MPI_SUM, win);                    \
        MPI_Win_flush(0, win);                                                                      \
        MPI_Barrier(team);                                                                          \
        MPI_Get(all, 3, datatype, 0, at(0, 0), 3, datatype, win);                                   \
        MPI_Win_unlock_all(win);                                                                    \
        CHECK(all[0] == (type)(members * add[1]) && all[1] == (type)(2 * members * add[1]) && all[2] == 0); \
        MPI_Type_free(&second);                                                                     \
    } while (0)

// A swap compares and changes its own bytes only.
#define SWAP(type, datatype)                                                                 \
    do {                                                                                     \
        type ones = (type)-1, other = (type)(ones << 1), five = 5, old[3] = {0, 0, 0};       \
        reset(-1);                                                                           \
        begin_epoch(FENCE);                                                                  \
        MPI_Compare_and_swap(&other, &five, &old[0], datatype, right, at(right, 0), win);    \
        MPI_Compare_and_swap(&five, &ones, &old[1], datatype, right, at(right, 0), win);     \
        MPI_Compare_and_swap(&other, &ones, &old[2], datatype, right, at(right, 0), win);    \
        end_epoch(FENCE);                                                                    \
        CHECK(old[0] == ones && old[1] == ones && old[2] == 5);                              \
        memcpy(old, memory, sizeof old);                                                     \
        CHECK(old[0] == 5 && old[1] == ones);                                                \
    } while (0)

static void types(void) {
    CONTENDED_SUM(uint8_t, MPI_UINT8_T, 200);
    CONTENDED_SUM(short, MPI_SHORT, -3);
    CONTENDED_SUM(int64_t, MPI_INT64_T, 3000000000);
    CONTENDED_SUM(float, MPI_FLOAT, 0.5f);
    CONTENDED_SUM(double, MPI_DOUBLE, 0.25);
    CONTENDED_SUM(long double, MPI_LONG_DOUBLE, 1.5L);
    CONTENDED_SUM(double complex, MPI_C_DOUBLE_COMPLEX, 1 + 2 * I);
    SWAP(uint8_t, MPI_BYTE);
    SWAP(uint16_t, MPI_UINT16_T);
    SWAP(unsigned, MPI_UNSIGNED);
    SWAP(uint64_t, MPI_UINT64_T);
}

// These pairs have padding, which a datatype's size does not count.
static void locations(void) {
    struct { double value; int where; } mine[2] = {{me + 1, me}, {members - me, me}}, best[2];
    reset(0);
    MPI_Win_fence(0, win);
    MPI_Accumulate(mine, 2, MPI_DOUBLE_INT, 0, at(0, 0), 2, MPI_DOUBLE_INT, MPI_MAXLOC, win);
    MPI_Win_fence(0, win);
    MPI_Get(best, 2, MPI_DOUBLE_INT, 0, at(0, 0), 2, MPI_DOUBLE_INT, win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    CHECK(best[0].value == members && best[1].value == members);
    CHECK_EQ(best[0].where, members - 1);
    CHECK_EQ(best[1].where, 0);
}

// Single and wide calls add to one counter, and each ticket is drawn once.
static void tickets(void) {
    int ones[WIDE], old[WIDE], total = 2 * ROUNDS * members, drawn[2 * ROUNDS * MAX_RANKS] = {0};
    fill(ones, WIDE, 1);
    reset(0);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, win);
    for (int i = 0; i < 2 * ROUNDS; i++) {
        if ((i + me) % 2)
            MPI_Fetch_and_op(ones, old, MPI_INT, 0, at(0, 0), MPI_SUM, win);
        else
            MPI_Get_accumulate(ones, WIDE, MPI_INT, old, WIDE, MPI_INT, 0, at(0, 0), WIDE, MPI_INT, MPI_SUM, win);
        MPI_Win_flush_local(0, win);
        CHECK(old[0] >= 0 && old[0] < total);
        drawn[old[0]]++;
    }
    MPI_Win_unlock_all(win);
    settle();
    MPI_Allreduce(MPI_IN_PLACE, drawn, total, MPI_INT, MPI_SUM, team);
    CHECK_EQ(differing(drawn, total, 1), 0);
    CHECK_EQ(memory[0], me == 0 ? total : 0);
    CHECK_EQ(differing(memory + 1, WIDE - 1, me == 0 ? total / 2 : 0), 0);
}

// The counter grows by one for each swap that succeeded.
static void swaps(void) {
    int guess = 0, wins = 0;
    reset(0);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
    for (int i = 0; i < ROUNDS; i++) {
        int higher = guess + 1, old;
        MPI_Compare_and_swap(&higher, &guess, &old, MPI_INT, 0, at(0, 0), win);
        MPI_Win_flush(0, win);
        wins += old == guess;
        guess = old == guess ? higher : old;
    }
    MPI_Win_unlock(0, win);
    settle();
    wins = sum_of(wins);
    CHECK(wins >= ROUNDS);
    CHECK_EQ(memory[0], me == 0 ? wins : 0);
}

// Writers raise two elements one after the other; readers never see them differ.
static void locks(void) {
    reset(0);
    for (int i = 0; i < ROUNDS / 2; i++) {
        int seen[2];
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        for (int e = 0; e < 2; e++) {
            MPI_Get(&seen[e], 1, MPI_INT, 0, at(0, e), 1, MPI_INT, win);
            MPI_Win_flush(0, win);
            seen[e]++;
            MPI_Put(&seen[e], 1, MPI_INT, 0, at(0, e), 1, MPI_INT, win);
        }
        MPI_Win_unlock(0, win);
        i % 2 ? MPI_Win_lock_all(0, win) : MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, win);
        MPI_Get(seen, 2, MPI_INT, 0, at(0, 0), 2, MPI_INT, win);
        i % 2 ? MPI_Win_unlock_all(win) : MPI_Win_unlock(0, win);
        CHECK_EQ(seen[0], seen[1]);
    }
    settle();
    CHECK_EQ(memory[1], me == 0 ? ROUNDS / 2 * members : 0);
}

int main(void) {
    start();
    for (int f = 0; f < FLAVOURS; f++) {
        open_window(f, WIDE);
        operations();
        types();
        locations();
        tickets();
        swaps();
        locks();
        close_window();
    }
    return finish();
}
