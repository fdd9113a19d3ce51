/* Collects a thread's return addresses, through C, Fortran and Go. All of it is safe in a signal handler. */
#ifndef GOMPI_STACK_H
#define GOMPI_STACK_H

#include <stdbool.h>
#include <stdint.h>

#include "crossing.h"

/* The caller provides the room. What is there is valid even if a damaged stack ends the walk with a fault. */
struct gompi_stack {
    uintptr_t *pcs;
    int capacity;
    volatile int count;
};

#pragma GCC visibility push(hidden)

/* The C and Fortran frames that led to a crossing, up to main or to the Go code that called them back. */
void gompi_unwind_crossing(struct gompi_stack *stack, const struct gompi_crossing *crossing);

/* The same for this thread's innermost crossing. Returns how many there are. */
int gompi_call_stack(uintptr_t *pcs, int capacity);

/* All frames: of this thread's innermost crossing, of the caller, or of what a signal has interrupted. */
void gompi_unwind_call(struct gompi_stack *stack);
void gompi_unwind_here(struct gompi_stack *stack);
void gompi_unwind_signal(struct gompi_stack *stack, const void *ucontext);

bool gompi_in_go(uintptr_t pc);

/* Whether a fault at the address comes of the stack's end. */
bool gompi_overflowed(const void *ucontext, uintptr_t address);

#pragma GCC visibility pop

#endif
