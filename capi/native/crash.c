#define _GNU_SOURCE
#include "crash.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "report.h"
#include "runtime.h"
#include "stack.h"
#include "text.h"

enum {
    /* The program's handlers run on the lent stack too, if they ask for SA_ONSTACK, so it is as large as a thread's. */
    SIGNAL_STACK_BYTES = 8 << 20,
    GUARD_BYTES = 64 << 10,
    /* A report takes this much, most of it for the dynamic loader to bind a function. */
    REPORT_STACK_BYTES = 12 << 10,
    WATCHDOG_SLACK_MS = 200
};

static const struct {
    int number;
    const char *name;
} fatal[] = {{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"}, {SIGFPE, "SIGFPE"}, {SIGILL, "SIGILL"}, {SIGABRT, "SIGABRT"}, {SIGTRAP, "SIGTRAP"}};

enum { FATAL = sizeof fatal / sizeof *fatal };

static atomic_bool lending;
static atomic_long crashed_thread;
static pthread_key_t lent_stack;

static const char *arithmetic_fault(int code)
{
    switch (code) {
    case FPE_INTDIV:
        return "integer division by zero";
    case FPE_FLTDIV:
        return "floating-point division by zero";
    case FPE_FLTOVF:
        return "floating-point overflow";
    case FPE_FLTUND:
        return "floating-point underflow";
    case FPE_FLTINV:
        return "invalid floating-point operation";
    default:
        return "arithmetic fault";
    }
}

static void describe(struct text *text, int number, const siginfo_t *info, const void *context)
{
    put(text, "crashed with ");
    for (int i = 0; i < FATAL; i++)
        put(text, fatal[i].number == number ? fatal[i].name : "");
    if (info->si_code <= 0 && info->si_pid != getpid()) {
        put(text, ", sent by process ");
        put_number(text, (uint64_t)info->si_pid, 10);
    } else if (info->si_code <= 0 || info->si_code == SI_KERNEL) {
        return;
    } else if (number == SIGSEGV && gompi_overflowed(context, (uintptr_t)info->si_addr)) {
        put(text, ": stack overflow (see `ulimit -s`)");
    } else if (number == SIGSEGV || number == SIGBUS) {
        put(text, ": bad access to address 0x");
        put_number(text, (uintptr_t)info->si_addr, 16);
    } else if (number == SIGFPE) {
        put(text, ": ");
        put(text, arithmetic_fault(info->si_code));
    }
}

static void unblock(int number)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
}

static void restore_default(int number) { __real_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL); }

static void die_now(int number)
{
    restore_default(number);
    unblock(number);
    raise(number);
}

/* The same signal comes again if the report is stuck, as on a pipe that nobody reads. */
static void start_watchdog(int number)
{
    int timer, ms = gompi_report_milliseconds() + WATCHDOG_SLACK_MS;
    struct itimerspec when = {.it_value = {ms / 1000, ms % 1000 * 1000000L}, .it_interval = {0, WATCHDOG_SLACK_MS * 1000000L}};
    if (syscall(SYS_timer_create, CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number}, &timer) == 0)
        syscall(SYS_timer_settime, timer, 0, &when, NULL);
    unblock(number);
}

/* Holds back a thread that would end the process before the crashed one has. */
static void await_death(void)
{
    long crashed = crashed_thread;
    if (crashed != 0 && crashed != syscall(SYS_gettid) && !gompi_forked())
        for (int ms = 0; ms < gompi_report_milliseconds() + 2 * WATCHDOG_SLACK_MS; ms += 10)
            poll(NULL, 0, 10);
}

/* The program's own signal stack may be too small. */
static bool has_room(void)
{
    stack_t stack;
    return sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_ONSTACK) ||
           (uintptr_t)&stack - (uintptr_t)stack.ss_sp >= REPORT_STACK_BYTES;
}

/* A fault is left to happen again, so that the core dump and the kernel's log have its details. */
static bool will_recur(int number, const siginfo_t *info)
{
    return info->si_code > 0 && info->si_code != SI_KERNEL && number != SIGTRAP && number != SIGABRT &&
           !(number == SIGBUS && info->si_code == BUS_MCEERR_AO);
}

static void on_crash(int number, siginfo_t *info, void *context)
{
    /* A handler of the program's may pass a signal on to the one that it replaced, with any arguments. */
    struct sigaction current;
    __real_sigaction(number, NULL, &current);
    bool passed_on = current.sa_sigaction != on_crash || !(current.sa_flags & SA_SIGINFO);
    long self = syscall(SYS_gettid), none = 0;
    if (passed_on || crashed_thread == self || (crashed_thread != 0 && info->si_code == SI_TIMER)) {
        die_now(number);
        return;
    }
    if (!atomic_compare_exchange_strong(&crashed_thread, &none, self)) {
        await_death();
    } else if (has_room() && !gompi_forked()) {
        static char reason[128];
        struct text text = TEXT_IN(reason);
        start_watchdog(number);
        describe(&text, number, info, context);
        gompi_report(reason, number, GOMPI_FROM_SIGNAL, context);
    }
    /* The process dies on the return, with the registers of the crash, and of no signal that came since. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    for (int other = 1; other <= SIGSYS; other++)
        (other == number ? sigdelset : sigaddset)(&((ucontext_t *)context)->uc_sigmask, other);
    restore_default(number);
    if (!will_recur(number, info))
        raise(number);
}

static void take_back_stack(void *mapping)
{
    stack_t stack;
    if (sigaltstack(NULL, &stack) == 0 && stack.ss_sp == (char *)mapping + GUARD_BYTES &&
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
        return; /* the thread is ending on it */
    munmap(mapping, GUARD_BYTES + SIGNAL_STACK_BYTES);
}

void gompi_lend_signal_stack(void)
{
    stack_t stack;
    if (!lending || pthread_getspecific(lent_stack) != NULL || sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE))
        return;
    char *mapping = mmap(NULL, GUARD_BYTES + SIGNAL_STACK_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return;
    mprotect(mapping, GUARD_BYTES, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = mapping + GUARD_BYTES, .ss_size = SIGNAL_STACK_BYTES}, NULL);
    pthread_setspecific(lent_stack, mapping);
}

void gompi_watch_crashes(void)
{
    struct sigaction ours = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO | SA_ONSTACK}, theirs;
    sigfillset(&ours.sa_mask);
    bool takes_overflow = false;
    for (int i = 0; i < FATAL; i++)
        if (__real_sigaction(fatal[i].number, NULL, &theirs) == 0 && theirs.sa_handler == SIG_DFL) {
            __real_sigaction(fatal[i].number, &ours, NULL);
            takes_overflow |= fatal[i].number == SIGSEGV;
        }
    atexit(await_death);
    lending = takes_overflow && pthread_key_create(&lent_stack, take_back_stack) == 0;
    gompi_lend_signal_stack();
}
