/* A process that the program never notices: it causes no SIGCHLD, and no wait()
 * of the program's sees it. A go-between starts it and exits. That has no exit
 * signal, which hides it from wait(), and it could not keep that through an exec. */
#define _GNU_SOURCE
#include "detach.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { STACK_BYTES = 128 << 10 };

struct order {
    char *arguments[3];
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    int error;
};

/* It shares the memory of its caller, whose thread is suspended meanwhile. */
static int go_between(void *argument)
{
    struct order *order = argument;
    pid_t pid;
    order->error = posix_spawn(&pid, order->arguments[0], &order->actions, &order->attributes, order->arguments, environ);
    return 0;
}

static int carry_out(struct order *order)
{
    char *stack = malloc(STACK_BYTES);
    if (stack == NULL)
        return ENOMEM;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before); /* the program's handlers must not run in the go-between */
    pid_t pid = clone(go_between, stack + STACK_BYTES, CLONE_VM | CLONE_VFORK, order);
    if (pid < 0)
        order->error = errno;
    else
        waitpid(pid, NULL, __WCLONE);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    free(stack);
    return order->error;
}

int gompi_start_detached(char *file, char *argument, int fd, int fd_there)
{
    struct order order = {.arguments = {file, argument, NULL}};
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&order.attributes);
    posix_spawnattr_setsigmask(&order.attributes, &none);
    posix_spawnattr_setflags(&order.attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_init(&order.actions);
    /* A copy, since dup2 onto the same number would leave it close-on-exec in an older C library. */
    int copy = fcntl(fd, F_DUPFD_CLOEXEC, fd_there + 1);
    int error = copy < 0 ? errno : posix_spawn_file_actions_adddup2(&order.actions, copy, fd_there);
    if (error == 0)
        error = posix_spawn_file_actions_addopen(&order.actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    if (error == 0)
        error = carry_out(&order);
    if (copy >= 0)
        close(copy);
    posix_spawn_file_actions_destroy(&order.actions);
    posix_spawnattr_destroy(&order.attributes);
    return error;
}
