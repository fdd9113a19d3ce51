/* A failing rank's last words, and its backtrace. */
#ifndef GOMPI_REPORT_H
#define GOMPI_REPORT_H

#include <stdbool.h>

/* Where a report's frames start. */
enum gompi_origin {
    GOMPI_FROM_CALL,  /* at the MPI call that this thread is in Go for */
    GOMPI_FROM_HERE,  /* at the caller */
    GOMPI_FROM_SIGNAL /* at the instruction that crashed */
};

#pragma GCC visibility push(hidden)

/* Turns backtraces on; only the first call counts. The strings must last. The prefix starts each
 * line, and the job's name tells which other processes of this host belong to the job. */
void gompi_enable_reports(const char *resolver, const char *prefix, const char *job, int rank, int timeout_ms);

/* The longest that a report takes, unless its output is not read. */
int gompi_report_milliseconds(void);

/* Prints the reason and a backtrace, or less if other ranks report the same. The code is the
 * signal or exit status. Returns false, having printed nothing, if backtraces are off, in a
 * forked child, or if the process has begun a report before. Safe in a signal handler. */
bool gompi_report(const char *reason, int code, enum gompi_origin origin, const void *ucontext);

#pragma GCC visibility pop

#endif
