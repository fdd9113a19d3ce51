/* The runtime starts at the first call that needs it, not at load time, so a
 * program may fork before that. Nothing that it changes in the process stays. */
#define _GNU_SOURCE
#include "runtime.h"

#include <linux/membarrier.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "crash.h"

/* Exported by capi/crossing.go. */
extern void gompi_admit_to_go(int threads);

struct gompi_runtime gompi_runtime;
__thread bool gompi_admitted __attribute__((tls_model("initial-exec")));

static pthread_mutex_t admission = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t farewell;
static atomic_int living_threads;
static bool started, forked;

bool gompi_forked(void) { return forked; }

static void note_fork(void)
{
    forked = true;
    gompi_admitted = false;
}

static void note_thread_exit(void *unused)
{
    (void)unused;
    gompi_admitted = false;
    living_threads--;
}

static bool has_room(size_t bytes)
{
    void *room = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    return room != MAP_FAILED && munmap(room, bytes) == 0;
}

/* The runtime would fail with a traceback that does not name the limit. */
static void require_address_space(void)
{
    const size_t needed = (size_t)1400 << 20, ample = (size_t)2560 << 20;
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY || has_room(ample))
        return;
    if (has_room(needed)) {
        mallopt(M_ARENA_MAX, 1); /* or malloc reserves 64 MiB for each of the runtime's threads */
        return;
    }
    fprintf(stderr,
            "gompi: cannot start: it needs %zu KiB of address space (not of memory) beyond the program's own, "
            "and the limit is %llu KiB; raise `ulimit -v`, or the batch system's limit on virtual memory\n",
            needed >> 10, (unsigned long long)limit.rlim_cur >> 10);
    exit(1);
}

/* The link sends the runtime's calls of sigaction here. It gets no handlers: it
 * needs none without preemption, and faults and SIGPIPE are the program's. */
int __wrap_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    bool belongs_to_libc = number > SIGSYS && number < SIGRTMIN;
    return __real_sigaction(number, belongs_to_libc ? action : NULL, old);
}

/* The runtime unblocks these on every thread that it meets. They would be lost
 * to sigwait, or run the program's handler on the collector's tiny stacks. */
static void let_signals_stay_blocked(void)
{
    const int opened[] = {SIGCHLD, SIGPROF, SIGSTKFLT, SIGRTMIN};
    const struct gompi_go_signal *ordinary = &gompi_runtime.signals[SIGUSR1];
    if (ordinary->name_length > 100 || ordinary->name_length < 7 || memcmp(ordinary->name, "SIGUSR1", 7) != 0)
        return; /* a runtime with another table */
    for (size_t i = 0; i < sizeof opened / sizeof *opened; i++)
        gompi_runtime.signals[opened[i]].flags = ordinary->flags;
}

/* The runtime reads arguments, environment and auxiliary vector from one array,
 * laid out as the kernel does. It gets our own, since the user's GOMAXPROCS,
 * GODEBUG and the like are meant for other programs.
 *
 * A collection runs to its end in the call that starts it. A rank has one core,
 * so a concurrent one would take that from whichever calls came next. */
static void start_runtime(void)
{
    static const unsigned long facts[] = {AT_PAGESZ, AT_HWCAP, AT_HWCAP2, AT_SYSINFO_EHDR};
    enum { FACTS = sizeof facts / sizeof *facts };
    static char seed[16]; /* a copy, since the runtime overwrites it */
    static struct {
        const char *arguments[2], *environment[3];
        uintptr_t auxiliary[FACTS + 2][2];
    } vector = {{"gompi"}, {"GOMAXPROCS=5", "GODEBUG=gcstoptheworld=2"}, {{0}}};

    for (int i = 0; i < FACTS; i++) {
        vector.auxiliary[i][0] = facts[i];
        vector.auxiliary[i][1] = getauxval(facts[i]);
    }
    memcpy(seed, (const void *)getauxval(AT_RANDOM), sizeof seed);
    vector.auxiliary[FACTS][0] = AT_RANDOM;
    vector.auxiliary[FACTS][1] = (uintptr_t)seed;

    pthread_key_create(&farewell, note_thread_exit);
    pthread_atfork(NULL, NULL, note_fork);
    /* For ch3.Owner. This takes milliseconds once the process has threads. */
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    let_signals_stay_blocked();
    gompi_runtime.start(1, &vector);
}

static void introduce_thread(void)
{
    stack_t signal_stack;
    sigaltstack(NULL, &signal_stack);
    gompi_admit_to_go(++living_threads);
    if (signal_stack.ss_flags & SS_DISABLE)
        sigaltstack(&signal_stack, NULL); /* the runtime has lent it a small one */
    gompi_lend_signal_stack();
    pthread_setspecific(farewell, &farewell);
    gompi_admitted = true;
}

bool gompi_admit(void)
{
    if (forked)
        return false;
    /* No handler may run until the goroutine's stack has grown. */
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pthread_mutex_lock(&admission);
    if (started) {
        introduce_thread();
    } else {
        struct rlimit open_files; /* which Go raises */
        getrlimit(RLIMIT_NOFILE, &open_files);
        require_address_space();
        start_runtime();
        introduce_thread();
        setrlimit(RLIMIT_NOFILE, &open_files);
        started = true;
    }
    pthread_mutex_unlock(&admission);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    return true;
}
