// Timing, which is the same for every library and for the bare ring.
#pragma once
#include <stdlib.h>
#include <time.h>

static inline double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

static inline int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

// Sorts the values, and returns the middle one.
static inline double median(double *values, long n) {
    qsort(values, n, sizeof(double), ascending);
    return values[n / 2];
}
