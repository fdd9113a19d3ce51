// Threads use one window at once, and each a window of its own.
// ranks: 1 2
// flags: -pthread
#include <pthread.h>
#include <stdatomic.h>

#include "window.h"

enum { THREADS = 3, ROUNDS = 15, PART = 5000 };

// CHECK counts in a plain variable, so threads only note what they find.
static atomic_long wrong, ticket_sum;
static MPI_Comm comms[THREADS];

static void *share_window(void *argument) {
    int thread = (int)(long)argument, one = 1, ticket, part[PART];
    MPI_Aint where = at(right, 1 + thread * PART);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        fill(part, PART, round + thread);
        MPI_Put(part, PART, MPI_INT, right, where, PART, MPI_INT, win);
        MPI_Fetch_and_op(&one, &ticket, MPI_INT, right, at(right, 0), MPI_SUM, win);
        round % 2 ? MPI_Win_flush(right, win) : MPI_Win_flush_all(win);
        ticket_sum += ticket;
        fill(part, PART, UNTOUCHED);
        MPI_Rget(part, PART, MPI_INT, right, where, PART, MPI_INT, win, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        wrong += differing(part, PART, round + thread);
    }
    return NULL;
}

static void *own_window(void *argument) {
    int thread = (int)(long)argument, *cell;
    MPI_Win own;
    MPI_Win_allocate(sizeof(int), 1, MPI_INFO_NULL, comms[thread], &cell, &own);
    for (int round = 0; round < ROUNDS; round++) {
        int value = round * THREADS + thread;
        MPI_Win_fence(0, own);
        MPI_Put(&value, 1, MPI_INT, next(), 0, 1, MPI_INT, own);
        MPI_Win_fence(0, own);
        wrong += *cell != value;
    }
    MPI_Win_free(&own);
    return NULL;
}

static void in_threads(void *(*body)(void *)) {
    pthread_t threads[THREADS];
    for (long t = 0; t < THREADS; t++)
        pthread_create(&threads[t], NULL, body, (void *)t);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
    CHECK_EQ(wrong, 0);
}

int main(void) {
    int provided, tickets = THREADS * ROUNDS;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    start();
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    for (int f = 0; f < FLAVOURS; f++) {
        open_window(f, 1 + THREADS * PART);
        reset(0);
        ticket_sum = 0;
        begin_epoch(LOCK_ALL);
        in_threads(share_window);
        end_epoch(LOCK_ALL);
        CHECK_EQ(memory[0], tickets);
        CHECK_EQ(ticket_sum, tickets * (tickets - 1) / 2);
        close_window();
    }
    for (int t = 0; t < THREADS; t++)
        MPI_Comm_dup(WORLD, &comms[t]);
    in_threads(own_window);
    for (int t = 0; t < THREADS; t++)
        MPI_Comm_free(&comms[t]);
    return finish();
}
