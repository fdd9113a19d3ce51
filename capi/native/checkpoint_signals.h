/* SIGUSR1 asks for a checkpoint, and SIGTERM for a last one. */
#ifndef GOMPI_CHECKPOINT_SIGNALS_H
#define GOMPI_CHECKPOINT_SIGNALS_H

#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* Takes each signal that the program has left at its default. SIGTERM then takes
 * effect after so many nanoseconds at the latest; with 0 it is left alone. */
void gompi_take_checkpoint_signals(int64_t grace);
void gompi_release_checkpoint_signals(void);

/* Whether SIGUSR1 has come since the last call. */
bool gompi_checkpoint_asked(void);
bool gompi_stop_asked(void);

/* Ends the process by SIGTERM. */
void gompi_stop(void);

#pragma GCC visibility pop

#endif
