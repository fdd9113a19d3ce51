/* As in detach.c, a go-between hides the process from the program's wait() and SIGCHLD.
 * Here nothing may allocate or take a lock. */
#define _GNU_SOURCE
#include "resolver.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

struct order {
    const char *arguments[4];
    int socket;
    char *stack;
};

long gompi_milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* It shares the memory of the rank until the exec, which bypasses any wrapper that a profiler has put there. */
static int become_resolver(void *argument)
{
    /* What the program preloads is not meant for this process. */
    static const char *const environment[] = {"GOMAXPROCS=2", "GOGC=400", NULL};
    const struct order *order = argument;
    int socket = fcntl(order->socket, F_DUPFD, STDERR_FILENO + 1);
    setpgid(0, 0); /* it must outlast the SIGTERM that another rank's failure brings */
    dup2(socket, STDIN_FILENO);
    dup2(socket, STDOUT_FILENO);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
#ifdef SYS_close_range
    syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, 0);
#endif
    syscall(SYS_execve, order->arguments[0], order->arguments, environment);
    return 1;
}

static int go_between(void *argument)
{
    struct order *order = argument;
    return clone(become_resolver, order->stack, CLONE_VM | CLONE_VFORK | SIGCHLD, order) < 0;
}

/* The two borrow the reply's room for their stacks. */
static void start(struct order *order, char *reply)
{
    char *top = (char *)((uintptr_t)(reply + GOMPI_REPLY_BYTES) & ~(uintptr_t)15);
    order->stack = top - GOMPI_REPLY_BYTES / 2;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t pid = clone(go_between, top, CLONE_VM | CLONE_VFORK, order);
    if (pid < 0 && errno == EINVAL) /* qemu-user makes no child without the signal */
        pid = clone(go_between, top, CLONE_VM | CLONE_VFORK | SIGCHLD, order);
    if (pid > 0)
        waitpid(pid, NULL, __WALL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static size_t converse(int socket, const char *request, size_t length, char *reply, size_t room, long deadline)
{
    size_t got = 0;
    for (long left; got < room && (left = deadline - gompi_milliseconds()) > 0;) {
        poll(&(struct pollfd){.fd = socket, .events = length > 0 ? POLLIN | POLLOUT : POLLIN}, 1, (int)left);
        ssize_t n = length > 0 ? send(socket, request, length, MSG_DONTWAIT | MSG_NOSIGNAL) : 0;
        if (n > 0) {
            request += n;
            if ((length -= n) == 0)
                shutdown(socket, SHUT_WR);
        }
        n = recv(socket, reply + got, room - got, MSG_DONTWAIT);
        if (n > 0)
            got += n;
        else if (n == 0 || (errno != EAGAIN && errno != EINTR))
            return got > 0 && reply[got - 1] == '\n' ? got : 0;
    }
    return 0;
}

size_t gompi_resolve(const char *gompi, const char *option, const char *request, size_t length, char *reply, size_t room, int timeout_ms)
{
    long deadline = gompi_milliseconds() + timeout_ms;
    int ends[2];
    if (length == 0 || room < GOMPI_REPLY_BYTES || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return 0;
    start(&(struct order){.arguments = {gompi, "symbols", option, NULL}, .socket = ends[1]}, reply);
    close(ends[1]);
    size_t got = converse(ends[0], request, length, reply, room, deadline);
    close(ends[0]); /* which ends the resolver, if it is still at work */
    return got;
}
