#ifndef GOMPI_DETACH_H
#define GOMPI_DETACH_H

/* Starts file with one argument, /dev/null as its input, and descriptor fd as its
 * number fd_there. It is no child of this process. Returns 0 or an errno. */
int gompi_start_detached(char *file, char *argument, int fd, int fd_there);

#endif
