// Small broadcasts that follow each other closely never mix, whatever their roots,
// communicators, datatypes and threads. The argument "overtake" is for multicast only.
// ranks: 6
// flags: -pthread
#include <pthread.h>
#include <stdatomic.h>

#include "check.h"

enum { ROUNDS = 40, LONGEST = 1100, THREADS = 3, GAP = -1 };

static atomic_long wrong;
static MPI_Datatype spaced; // an int and a gap
static MPI_Comm copies[THREADS];

// cast takes a salt that differs between communicators, and that all their ranks know.
static void cast(MPI_Comm comm, int root, int sends, int round, int salt) {
    static const int counts[] = {1, 2, 9, 100, 246, 247, 1014, 1015, LONGEST, 0, 3}; // around what packets hold
    int count = counts[round % LENGTH(counts)], step = 1 + (round + rank) % 2, data[2 * LONGEST];
    int first = (salt * ROUNDS + round) * LONGEST, gets = sends || root != MPI_PROC_NULL;
    fill(data, LENGTH(data), GAP);
    for (int i = 0; sends && i < count; i++)
        data[i * step] = first + i;
    MPI_Bcast(data, count, step == 1 ? MPI_INT : spaced, root, comm);
    for (int i = 0; i < LENGTH(data); i++)
        wrong += data[i] != (gets && i % step == 0 && i / step < count ? first + i / step : GAP);
}

static void within(MPI_Comm comm, int salt) {
    for (int round = 0; round < ROUNDS; round++) {
        int root = round / 3 % size_of(comm);
        cast(comm, root, root == rank_in(comm), round, salt);
    }
}

static void across(MPI_Comm inter, int side, int root, int round) {
    int sends = side && rank_in(inter) == root;
    cast(inter, !side ? root : sends ? MPI_ROOT : MPI_PROC_NULL, sends, round, 3);
}

static void *in_thread(void *thread) {
    within(copies[(long)thread], 4 + (int)(long)thread);
    return NULL;
}

// Rank 2 passes the data on to rank 3, but here it starts only once rank 3 has finished.
static void overtake(MPI_Comm inter) {
    for (int round = 0; round < 8; round++) {
        MPI_Barrier(WORLD);
        if (rank == 2)
            MPI_Recv(NULL, 0, MPI_INT, 3, 0, WORLD, MPI_STATUS_IGNORE);
        if (round < 4)
            cast(WORLD, 0, rank == 0, round, 0);
        else
            across(inter, rank < 2, 1, round - 4);
        if (rank == 3)
            MPI_Send(NULL, 0, MPI_INT, 2, 0, WORLD);
    }
}

static void mingle(MPI_Comm half, MPI_Comm inter, int upper) {
    within(WORLD, 0);
    within(half, 1 + upper);
    for (int round = 0; round < ROUNDS; round++)
        across(inter, round % 2 == upper, round / 2 % (size / 2), round);
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        MPI_Comm_dup(WORLD, &copies[i]);
    for (long i = 0; i < THREADS; i++)
        CHECK_EQ(pthread_create(&threads[i], NULL, in_thread, (void *)i), 0);
    for (long i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        MPI_Comm_free(&copies[i]);
    }
}

int main(int argc, char **argv) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    start();
    MPI_Type_create_resized(MPI_INT, 0, 2 * sizeof(int), &spaced);
    MPI_Type_commit(&spaced);

    int upper = rank >= size / 2;
    MPI_Comm half, inter;
    MPI_Comm_split(WORLD, upper, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, upper ? 0 : size / 2, 0, &inter);

    if (argc > 1 && strcmp(argv[1], "overtake") == 0)
        overtake(inter);
    else
        mingle(half, inter, upper);
    CHECK_EQ(wrong, 0);

    MPI_Comm_disconnect(&inter);
    MPI_Comm_free(&half);
    MPI_Type_free(&spaced);
    return finish();
}
