/* Calls that cannot enter Go: from a signal handler that has interrupted gompi,
 * or from a forked child. */
#ifndef GOMPI_REFUSAL_H
#define GOMPI_REFUSAL_H

#include <stdbool.h>

#include "crossing.h"

#pragma GCC visibility push(hidden)

/* Does what C alone can for such a call, and returns its result. */
int gompi_refuse(int function, const gompi_word *words);

/* Go reports joining the job, with the launcher's descriptor or -1, and leaving it. */
void gompi_note_joined(int rank, int launcher);
void gompi_note_leaving(void);

/* The answers of MPI_Initialized and MPI_Finalized. */
void gompi_note_world(bool is_initialized, bool is_finalized);

#pragma GCC visibility pop

#endif
