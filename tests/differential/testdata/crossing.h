// Tells whether a call enters Go. It is made on a new thread, whose signal stack
// capi/native/runtime.c looks at before the first crossing.
#ifndef CROSSING_H
#define CROSSING_H

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static _Thread_local bool looked;

int sigaltstack(const stack_t *stack, stack_t *old) {
    looked = true;
    return syscall(SYS_sigaltstack, stack, old);
}

struct trial {
    void (*call)(void);
    bool entered;
};

static void *make_trial(void *argument) {
    struct trial *t = argument;
    t->call();
    t->entered = looked;
    return NULL;
}

static bool enters_go(void (*call)(void)) {
    struct trial t = {.call = call};
    pthread_t thread;
    if (pthread_create(&thread, NULL, make_trial, &t) != 0 || pthread_join(thread, NULL) != 0)
        abort();
    return t.entered;
}

#endif
