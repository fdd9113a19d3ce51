/* Running `gompi symbols`, which reads debugging information so that no rank has to. */
#ifndef GOMPI_RESOLVER_H
#define GOMPI_RESOLVER_H

#include <stddef.h>

/* The least room for a reply. */
#define GOMPI_REPLY_BYTES (32 << 10)

#pragma GCC visibility push(hidden)

/* Returns the length of the reply, or 0 if there is no whole one in time. The option may be NULL.
 * Safe in a signal handler. */
size_t gompi_resolve(const char *gompi, const char *option, const char *request, size_t length, char *reply, size_t room, int timeout_ms);

/* A steady clock. */
long gompi_milliseconds(void);

#pragma GCC visibility pop

#endif
