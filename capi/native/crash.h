/* A backtrace for the fatal signals that the program has left at their default. */
#ifndef GOMPI_CRASH_H
#define GOMPI_CRASH_H

#pragma GCC visibility push(hidden)

/* Takes those signals. Call it once, after gompi_enable_reports. */
void gompi_watch_crashes(void);

/* From then on, gives the calling thread a signal stack if it has none, so that it can report an overflow of its own. */
void gompi_lend_signal_stack(void);

#pragma GCC visibility pop

#endif
