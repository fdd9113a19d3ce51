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
        GOMPI_CALL_PROXY,      /* extra(0, &comm, &code, handler), for MPICH's C++ library */
        /* The same three, where comm holds a file. */
        GOMPI_CALL_FILE_HANDLER,
        GOMPI_CALL_FILE_WITH_STATE,
        GOMPI_CALL_FILE_PROXY
    } action;
    int comm;
    int code;   /* for the handler */
    int result; /* for the caller */
    uintptr_t handler;
    uintptr_t extra;
};

/* The registers from which an unwinder finds a function's callers. */
struct gompi_caller {
    uintptr_t sp, pc, fp;
};

#define GOMPI_CALLER()                                                                        \
    (struct gompi_caller){(uintptr_t)__builtin_dwarf_cfa(), (uintptr_t)__builtin_return_address(0), \
                          *(const uintptr_t *)__builtin_frame_address(0)}

/* A call that is in Go, whose code hides the frames below it from the unwinder. */
struct gompi_crossing {
    struct gompi_caller caller;
    const struct gompi_crossing *outer; /* the one that has called the program back */
};

#pragma GCC visibility push(hidden)

/* This thread's innermost one, or NULL. */
extern __thread const struct gompi_crossing *volatile gompi_crossing __attribute__((tls_model("initial-exec")));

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
