/* Starting the Go runtime, and introducing threads to it. */
#ifndef GOMPI_RUNTIME_H
#define GOMPI_RUNTIME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A row of the runtime's table of signals. */
struct gompi_go_signal {
    int flags;
    const char *name;
    size_t name_length;
};

struct gompi_runtime {
    void (*start)(int argc, void *argv);
    struct gompi_go_signal *signals;
    uintptr_t text, text_end; /* Go's code */
};

/* The C library's sigaction. Under its own name, this library reaches the wrapper of runtime.c. */
struct sigaction;
int __real_sigaction(int number, const struct sigaction *action, struct sigaction *old);

#pragma GCC visibility push(hidden)

/* Filled in at load time by the assembly of capi/guest. */
extern struct gompi_runtime gompi_runtime;

/* Whether this thread may enter Go. */
extern __thread bool gompi_admitted __attribute__((tls_model("initial-exec")));

/* Admits this thread, and starts the runtime if it is the first. Fails in the
 * forked child of a process whose runtime had started. */
bool gompi_admit(void);

/* Whether this process is such a child. */
bool gompi_forked(void);

#pragma GCC visibility pop

#endif
