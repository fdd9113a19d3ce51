/* The two ways between C and Go. */
#ifndef GOMPI_CROSSING_H
#define GOMPI_CROSSING_H

#include <stdint.h>

/* One argument: an integer, sign-extended, or an address. */
typedef int64_t gompi_word;

/* The most arguments that a callback gets. */
#define GOMPI_CALLBACK_WORDS 8

/* What C must do after a call, once Go has returned. Go fills it in only when
 * the call's result is not MPI_SUCCESS. The Go side is bind.reaction. */
struct gompi_reaction {
    enum {
        GOMPI_RETURN,          /* nothing */
        GOMPI_EXIT,            /* end the process with status code */
        GOMPI_CALL_HANDLER,    /* handler(&comm, &code), in C or Fortran */
        GOMPI_CALL_WITH_STATE, /* handler(comm, code, extra) */
        GOMPI_CALL_PROXY       /* extra(0, &comm, &code, handler), for MPICH's C++ library */
    } action;
    int comm;
    int code;   /* for the handler */
    int result; /* for the caller */
    uintptr_t handler;
    uintptr_t extra;
};

#pragma GCC visibility push(hidden)

/* Nonzero while this thread runs gompi's own code, in C or in Go. A call that
 * finds it set comes from a signal handler. */
extern __thread volatile int gompi_inside __attribute__((tls_model("initial-exec")));

/* Runs a function of functions.h in Go, then its error handler. */
int gompi_cross(int function, const gompi_word *words);

/* Calls the program's function with words as its arguments. */
int gompi_call_user(uintptr_t function, uintptr_t words);

/* Carries out a reaction and returns the call's result. */
int gompi_react(const struct gompi_reaction *reaction);

#pragma GCC visibility pop

#endif
