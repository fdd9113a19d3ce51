// Under MPI_THREAD_MULTIPLE, threads communicate at once, and one that is
// blocked or kept busy in MPI never stops another.
// ranks: 1 2 3
// flags: -pthread
// env: GOMPI_WAIT=sleep
#include <pthread.h>
#include <stdatomic.h>

#include "check.h"

enum { THREADS = 6, ROUNDS = 150, LONGEST = 40000, STOP = 99, NOISE };

// CHECK counts in a plain variable, so threads only note what they find.
static atomic_long wrong;
static MPI_Comm comms[THREADS];

static void *converse(void *argument) {
    int thread = (int)(long)argument, *out = allocate(LONGEST * sizeof(int)), *in = allocate(LONGEST * sizeof(int));
    for (int round = 0; round < ROUNDS; round++) {
        int count = round % 10 == 0 ? LONGEST : 1 + round % 7 * 100, value = round * THREADS + thread, sum;
        fill(out, count, value);
        MPI_Sendrecv(out, count, MPI_INT, next(), thread, in, count, MPI_INT, previous(), thread, WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comms[thread]);
        wrong += in[0] != value || in[count - 1] != value || sum != size * value;
    }
    free(out);
    free(in);
    return NULL;
}

static void *await_stop(void *argument) {
    MPI_Recv(argument, 1, MPI_INT, rank, STOP, WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

static void conversations(void) {
    pthread_t threads[THREADS], blocked;
    int word = 0, stop = 42;
    pthread_create(&blocked, NULL, await_stop, &word);
    for (int t = 0; t < THREADS; t++)
        MPI_Comm_dup(WORLD, &comms[t]);
    for (long t = 0; t < THREADS; t++)
        pthread_create(&threads[t], NULL, converse, (void *)t);
    for (int t = 0; t < THREADS; t++) {
        pthread_join(threads[t], NULL);
        MPI_Comm_free(&comms[t]);
    }
    MPI_Ssend(&stop, 1, MPI_INT, rank, STOP, WORLD);
    pthread_join(blocked, NULL);
    CHECK_EQ(word, stop);
    CHECK_EQ(wrong, 0);
}

static void *await_last(void *argument) {
    MPI_Recv(argument, 1, MPI_INT, 1, STOP, WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

// Rank 1 keeps rank 0's waiting thread busy until rank 0's other thread has got a word in.
static void interrupted_flood(void) {
    int sent = 0, stopped = 0;
    if (rank == 1) {
        for (; !stopped; sent++) {
            MPI_Send(NULL, 0, MPI_INT, 0, NOISE, WORLD);
            MPI_Iprobe(0, STOP, WORLD, &stopped, MPI_STATUS_IGNORE);
        }
        MPI_Recv(NULL, 0, MPI_INT, 0, STOP, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(&sent, 1, MPI_INT, 0, STOP, WORLD);
    } else if (rank == 0) {
        pthread_t waiting;
        pthread_create(&waiting, NULL, await_last, &sent);
        for (int i = 0; i < 1000; i++)
            MPI_Recv(NULL, 0, MPI_INT, 1, NOISE, WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 1, STOP, WORLD);
        pthread_join(waiting, NULL);
        CHECK(sent >= 1000);
        for (int i = 1000; i < sent; i++)
            MPI_Recv(NULL, 0, MPI_INT, 1, NOISE, WORLD, MPI_STATUS_IGNORE);
    }
}

int main(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    start();
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    conversations();
    MPI_Barrier(WORLD);
    if (size > 1)
        interrupted_flood();
    return finish();
}
