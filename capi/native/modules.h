/* Which file an address of code belongs to: the twin of impl/callstack that is safe in a signal handler. */
#ifndef GOMPI_MODULES_H
#define GOMPI_MODULES_H

#include <limits.h>
#include <stdint.h>

#include "text.h"

struct gompi_module {
    uintptr_t start, end; /* of the mapping */
    uintptr_t bias;       /* an address less the linker's for it */
    char path[PATH_MAX];  /* empty if no file holds the address */
};

#pragma GCC visibility push(hidden)

/* The module must be zeroed, or come from an earlier call. */
void gompi_find_module(struct gompi_module *module, uintptr_t address);

/* Frame.String, and one frame of callstack.Encode. */
void gompi_put_frame(struct text *text, const struct gompi_module *module, uintptr_t address);
void gompi_encode_frame(struct text *text, const struct gompi_module *module, uintptr_t address);

#pragma GCC visibility pop

#endif
