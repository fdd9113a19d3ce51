/* Helpers for the functions that never cross into Go. */
#ifndef GOMPI_LOCAL_H
#define GOMPI_LOCAL_H

#include <string.h>
#include <time.h>

static inline double gompi_seconds(int (*read_clock)(clockid_t, struct timespec *))
{
    struct timespec t;
    read_clock(CLOCK_MONOTONIC, &t);
    return (double)t.tv_sec + (double)t.tv_nsec * 1e-9;
}

/* A status has the same five integers in every language. */
static inline int gompi_copy_status(void *to, const void *from)
{
    memmove(to, from, 5 * sizeof(int));
    return 0;
}

#endif
