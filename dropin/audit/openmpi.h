/* Stopping a program that was built against Open MPI; see openmpi.c. */
#ifndef GOMPI_AUDIT_OPENMPI_H
#define GOMPI_AUDIT_OPENMPI_H

#include <link.h>

/* Call when the loader searches for a library, and when it has opened one.
 * Neither returns if that library is Open MPI's and has no launcher here. */
void refuse_openmpi_search(const char *name);
void refuse_openmpi_object(const struct link_map *object);

#endif
