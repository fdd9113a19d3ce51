// The floor under the rows latency-8 and rate-8: two pinned processes and a ring
// each way, with no matching, requests or checks of arguments.
//
//   ring SECONDS   measures each for about that long, and prints as bench does
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../clock.h"

enum { SLOTS = 1024, WINDOW = 64, BATCHES = 5 };

// A message and the word that says it is there share a cache line. No more than
// WINDOW are ever in flight, so the writer need not ask for room.
struct slot {
    _Alignas(64) _Atomic uint64_t number;
    uint64_t value;
};

static struct slot *outgoing, *incoming;
static uint64_t written, taken;
static int leads, shares_core;

static void fail(const char *what) {
    perror(what);
    exit(1);
}

static void put(uint64_t value) {
    struct slot *s = &outgoing[written % SLOTS];
    s->value = value;
    atomic_store_explicit(&s->number, ++written, memory_order_release);
}

static uint64_t take(void) {
    struct slot *s = &incoming[taken++ % SLOTS];
    while (atomic_load_explicit(&s->number, memory_order_acquire) != taken)
        if (shares_core)
            sched_yield();
    return s->value;
}

// Sends windows of messages, each answered by their sum, and returns the seconds for all.
static double lead(uint64_t window, uint64_t times) {
    put(window);
    put(times);
    take();
    double start = now();
    for (uint64_t i = 0; i < times; i++) {
        for (uint64_t m = 0; m < window; m++)
            put(i);
        if (take() != i * window) {
            fprintf(stderr, "the ring delivered wrong data\n");
            exit(1);
        }
    }
    return now() - start;
}

static void follow(void) {
    for (uint64_t window; (window = take()) != 0;) {
        uint64_t times = take();
        put(0);
        for (uint64_t i = 0; i < times; i++) {
            uint64_t sum = 0;
            for (uint64_t m = 0; m < window; m++)
                sum += take();
            put(sum);
        }
    }
}

// Returns the microseconds of a window and its answer.
static double measure(int window, double budget) {
    uint64_t times = 1;
    while (lead(window, times) < budget / BATCHES / 2 || lead(window, times) < budget / BATCHES / 2)
        times *= 2;
    double each[BATCHES];
    for (int i = 0; i < BATCHES; i++)
        each[i] = lead(window, times) / times;
    return 1e6 * median(each, BATCHES);
}

// Takes the first allowed core for the leader, and the second for the follower.
static void pin(void) {
    cpu_set_t allowed, chosen;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        fail("sched_getaffinity");
    shares_core = CPU_COUNT(&allowed) < 2;
    int cpu = 0;
    for (int skip = !leads && !shares_core; !CPU_ISSET(cpu, &allowed) || skip-- > 0;)
        cpu++;
    CPU_ZERO(&chosen);
    CPU_SET(cpu, &chosen);
    if (sched_setaffinity(0, sizeof chosen, &chosen) != 0)
        fail("sched_setaffinity");
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: ring SECONDS\n");
        return 2;
    }
    struct slot *rings = mmap(NULL, 2 * SLOTS * sizeof *rings, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (rings == MAP_FAILED)
        fail("mmap");
    pid_t leader = getpid(), follower = fork();
    if (follower < 0)
        fail("fork");
    leads = follower > 0;
    if (!leads && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != leader))
        return 1; // it must not spin on alone
    outgoing = rings + leads * SLOTS;
    incoming = rings + !leads * SLOTS;
    pin();
    if (!leads) {
        follow();
        return 0;
    }
    printf("result latency-8 %.6g\n", measure(1, atof(argv[1])) / 2);
    printf("result rate-8 %.6g\n", measure(WINDOW, atof(argv[1])) / WINDOW);
    put(0);
    wait(NULL);
    return 0;
}
