// The runtime's threads are few and quiet, and never starve the program's.
#include "guest.h"

#include <poll.h>
#include <sys/resource.h>

// Every thread's stack must hold this, the runtime's included.
__thread char thread_private[1 << 20];

static void few_threads(void) {
    int ids[256];
    start();
    churn(200);
    CHECK(other_threads(ids, LENGTH(ids)) <= 16);
}

static long sleeps_of_others(void) {
    struct rusage all, mine;
    getrusage(RUSAGE_SELF, &all);
    getrusage(RUSAGE_THREAD, &mine);
    return all.ru_nvcsw - mine.ru_nvcsw;
}

// A monitor that keeps its own pace wakes more than once a step.
static void quiet_between_calls(void) {
    enum { STEPS = 300 };
    MPI_Group group;
    int n;
    start();
    MPI_Comm_group(WORLD, &group);
    long before = sleeps_of_others();
    for (int step = 0; step < STEPS; step++) {
        poll(NULL, 0, 1);
        MPI_Group_size(group, &n);
    }
    CHECK(sleeps_of_others() - before < STEPS / 2);
}

enum { WAITERS = 24 };
static pthread_barrier_t all_in;

static void *await_own_tag(void *tag) {
    int got = -1;
    churn(1);
    pthread_barrier_wait(&all_in);
    MPI_Recv(&got, 1, MPI_INT, previous(), (int)(long)tag, WORLD, MPI_STATUS_IGNORE);
    return (void *)(long)got;
}

// The collector runs while they all wait inside Go. Later rounds reuse what the dead have left.
static void many_waiters(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    CHECK_EQ(provided, MPI_THREAD_MULTIPLE);
    start();
    pthread_barrier_init(&all_in, NULL, WAITERS + 1);
    for (int round = 0; round < 3; round++) {
        pthread_t threads[WAITERS];
        for (long tag = 0; tag < WAITERS; tag++)
            CHECK_EQ(pthread_create(&threads[tag], NULL, await_own_tag, (void *)tag), 0);
        pthread_barrier_wait(&all_in);
        churn(60);
        for (int tag = WAITERS - 1; tag >= 0; tag--) {
            int value = 100 * round + tag;
            MPI_Ssend(&value, 1, MPI_INT, next(), tag, WORLD);
        }
        for (int tag = 0; tag < WAITERS; tag++) {
            void *got;
            pthread_join(threads[tag], &got);
            CHECK_EQ((long)got, 100 * round + tag);
        }
    }
}

MAIN(SCENARIO(few_threads), SCENARIO(quiet_between_calls), SCENARIO(many_waiters))
