/* Sessions leave the device open, since any rank may start another. It closes here. */
#define _DEFAULT_SOURCE
#include "exit.h"

#include <stdlib.h>

#include "crossing.h"
#include "functions.h"
#include "runtime.h"

/* A rank that fails must not wait for the others. It leaves without a word, and
 * the launcher ends the job. */
static void at_exit(int status, void *unused)
{
    (void)unused;
    if ((status & 0xff) == 0 && !gompi_inside && !gompi_forked())
        gompi_cross(GOMPI_CALL_gompi_process_exits, NULL);
}

void gompi_watch_exit(void) { on_exit(at_exit, NULL); }
