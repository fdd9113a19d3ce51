// The program's handlers, masks and sleeps are its own.
#include "guest.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>

static atomic_int fired;

static void fill_large_frame(int number) {
    char frame[2 << 20];
    memset(frame, number, sizeof frame);
    __asm__ volatile("" : : "r"(frame) : "memory");
    fired++;
}

static void *churn_under_fire(void *unused) {
    for (int goal = fired + 30; fired < goal;)
        churn(20);
    return unused;
}

// The timers already run while the runtime starts.
static void large_frames(void) {
    signal(SIGALRM, fill_large_frame);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = fill_large_frame, .sa_flags = SA_ONSTACK | SA_RESTART}, NULL);
    set_timer(ITIMER_REAL, 5000);
    set_timer(ITIMER_PROF, 5000);
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    start();
    pthread_t thread;
    pthread_attr_t roomy;
    pthread_attr_init(&roomy);
    pthread_attr_setstacksize(&roomy, 8 << 20);
    CHECK_EQ(pthread_create(&thread, &roomy, churn_under_fire, NULL), 0);
    churn_under_fire(NULL);
    pthread_join(thread, NULL);
    int sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQ(sum, size * (size - 1) / 2);
    set_timer(ITIMER_REAL, 0);
    set_timer(ITIMER_PROF, 0);
}

static void count(int number) {
    (void)number;
    fired++;
}

// Backtraces take the fatal signals that are at their default, and a signal stack.
static void dispositions_stay(void) {
    int backtraces = getenv("GOMPI_BACKTRACE") == NULL;
    signal(SIGBUS, SIG_IGN);
    signal(SIGUSR1, count);
    signal(SIGBUS, count);
    struct sigaction before[NSIG] = {0}, after;
    for (int s = 1; s < NSIG; s++)
        sigaction(s, NULL, &before[s]);
    start();
    for (int s = 1; s < NSIG; s++)
        if (backtraces && (s == SIGSEGV || s == SIGFPE || s == SIGILL || s == SIGABRT || s == SIGTRAP)) {
            CHECK(sigaction(s, NULL, &after) == 0 && after.sa_handler != SIG_DFL);
        } else if (sigaction(s, NULL, &after) == 0) {
            CHECK(after.sa_handler == before[s].sa_handler);
            CHECK_EQ(after.sa_flags, before[s].sa_flags);
        }
    CHECK(before[SIGSEGV].sa_handler == SIG_DFL && before[SIGURG].sa_handler == SIG_DFL);
    stack_t stack;
    sigaltstack(NULL, &stack);
    CHECK_EQ(stack.ss_flags, backtraces ? 0 : SS_DISABLE);
}

static void signal_stack_stays(void) {
    static char room[64 << 10];
    stack_t stack = {.ss_sp = room, .ss_size = sizeof room};
    sigaltstack(&stack, NULL);
    start();
    sigaltstack(NULL, &stack);
    CHECK(stack.ss_sp == room && stack.ss_flags == 0);
}

static void *keep_mask(void *unused) {
    sigset_t before, after;
    sigfillset(&before);
    sigdelset(&before, SIGUSR2);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_sigmask(SIG_SETMASK, NULL, &before);
    churn(1);
    pthread_sigmask(SIG_SETMASK, NULL, &after);
    for (int s = 1; s < NSIG; s++)
        CHECK_EQ(sigismember(&after, s), sigismember(&before, s));
    return unused;
}

static void masks_stay(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    pthread_t thread;
    pthread_create(&thread, NULL, keep_mask, NULL);
    pthread_join(thread, NULL);
}

// Any thread that had one of these open would take it, and most would end the process.
static void sigwait_gets_all(void) {
    start();
    churn(100);
    const int numbers[] = {SIGTERM, SIGINT, SIGUSR1, SIGALRM, SIGCHLD, SIGPROF, SIGURG, SIGPIPE, SIGRTMIN, SIGRTMAX};
    for (int i = 0; i < LENGTH(numbers); i++) {
        sigset_t set;
        sigemptyset(&set);
        sigaddset(&set, numbers[i]);
        pthread_sigmask(SIG_BLOCK, &set, NULL);
        signal(numbers[i], count);
        kill(getpid(), numbers[i]);
        poll(NULL, 0, 5);
        CHECK_EQ(sigtimedwait(&set, NULL, &(struct timespec){0, 0}), numbers[i]);
    }
    CHECK_EQ(fired, 0);
}

static atomic_int churning = 1;

static void *churn_then_stop(void *unused) {
    churn(100);
    churning = 0;
    return unused;
}

static void sleeps_are_whole(void) {
    int provided;
    signal(SIGURG, count);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    pthread_t thread;
    pthread_create(&thread, NULL, churn_then_stop, NULL);
    do {
        churn(10);
        CHECK_EQ(nanosleep(&(struct timespec){0, 1000000}, NULL), 0);
        CHECK_EQ(poll(NULL, 0, 1), 0);
    } while (churning);
    pthread_join(thread, NULL);
    CHECK_EQ(fired, 0);
}

static volatile sig_atomic_t refused;
static MPI_Group group;

static void call_mpi(int number) {
    (void)number;
    int n = -1, initialized = 0, finalized = 1;
    int result = MPI_Group_size(group, &n);
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    if (!initialized || finalized || (result == MPI_SUCCESS ? n != size : result != MPI_ERR_OTHER || n != -1))
        _exit(1);
    refused += result != MPI_SUCCESS;
}

static void nested_call(void) {
    start();
    MPI_Comm_group(WORLD, &group);
    signal(SIGALRM, call_mpi);
    set_timer(ITIMER_REAL, 1000);
    while (refused < 20)
        churn(5);
    set_timer(ITIMER_REAL, 0);
    CHECK_EQ(MPI_Barrier(WORLD), MPI_SUCCESS);
}

static void abort_if_nested(int number) {
    (void)number;
    int n;
    if (MPI_Group_size(group, &n) != MPI_SUCCESS)
        MPI_Abort(WORLD, 37);
}

static void watchdog(void) {
    start();
    MPI_Comm_group(WORLD, &group);
    if (rank == size - 1) {
        signal(SIGALRM, abort_if_nested);
        set_timer(ITIMER_REAL, 10000);
    }
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, MPI_STATUS_IGNORE);
}

static void write_to_closed_pipe(void) {
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    close(ends[0]);
    CHECK_EQ(write(ends[1], "x", 1), -1);
    CHECK_EQ(errno, EPIPE);
}

static void broken_pipe(void) {
    signal(SIGPIPE, SIG_DFL);
    start();
    write_to_closed_pipe();
}

// The mistyped setting makes gompi itself write to the broken pipe.
static void ignored_broken_pipe(void) {
    int ends[2];
    signal(SIGPIPE, SIG_IGN);
    CHECK_EQ(pipe(ends), 0);
    close(ends[0]);
    dup2(ends[1], STDERR_FILENO);
    setenv("GOMPI_EAGER_LIMITT", "1", 1);
    start();
    write_to_closed_pipe();
}

MAIN(SCENARIO(large_frames), SCENARIO(dispositions_stay), SCENARIO(signal_stack_stays), SCENARIO(masks_stay), SCENARIO(sigwait_gets_all),
     SCENARIO(sleeps_are_whole), SCENARIO(nested_call), SCENARIO(watchdog), SCENARIO(broken_pipe),
     SCENARIO(ignored_broken_pipe))
