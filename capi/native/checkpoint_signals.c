#define _GNU_SOURCE
#include "checkpoint_signals.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The link sends plain sigaction to runtime.c, which installs nothing. */
int __real_sigaction(int number, const struct sigaction *action, struct sigaction *old);

static atomic_bool asked, stopping;
static pid_t owner;
static int timer = -1; /* the kernel's own, since older C libraries keep timer_create in librt */
static struct itimerspec grace_time;

static void die_of(int number)
{
    struct sigaction fatal = {.sa_handler = SIG_DFL};
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    __real_sigaction(number, &fatal, NULL);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    _exit(128 + number); /* a container's first process is deaf to its own signals */
}

/* Schedulers and launchers may each send SIGTERM, so only the timer's ends the grace. */
static void note_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    if (getpid() != owner || (number == SIGTERM && info->si_code == SI_TIMER))
        die_of(number);
    else if (number == SIGUSR1)
        asked = true;
    else if (!atomic_exchange(&stopping, true))
        syscall(SYS_timer_settime, timer, 0, &grace_time, NULL);
    errno = saved;
}

static void replace(int number, const struct sigaction *expected, const struct sigaction *action)
{
    struct sigaction current;
    if (__real_sigaction(number, NULL, &current) == 0 && current.sa_handler == expected->sa_handler)
        __real_sigaction(number, action, NULL);
}

static const struct sigaction untouched = {.sa_handler = SIG_DFL};
static const struct sigaction ours = {.sa_sigaction = note_signal, .sa_flags = SA_SIGINFO | SA_RESTART};

void gompi_take_checkpoint_signals(int64_t grace)
{
    struct sigevent expiry = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGTERM};
    owner = getpid();
    grace_time.it_value = (struct timespec){grace / 1000000000, grace % 1000000000};
    replace(SIGUSR1, &untouched, &ours);
    if (grace > 0 && (timer >= 0 || syscall(SYS_timer_create, CLOCK_MONOTONIC, &expiry, &timer) == 0))
        replace(SIGTERM, &untouched, &ours);
}

/* SIGUSR1 stays harmless: a request may cross with the end of the job. */
void gompi_release_checkpoint_signals(void) { replace(SIGTERM, &ours, &untouched); }

bool gompi_checkpoint_asked(void) { return asked && atomic_exchange(&asked, false); }

bool gompi_stop_asked(void) { return stopping; }

void gompi_stop(void) { die_of(SIGTERM); }
