#ifndef GOMPI_EXIT_H
#define GOMPI_EXIT_H

/* Has Go told when the process exits with success. */
__attribute__((visibility("hidden"))) void gompi_watch_exit(void);

#endif
