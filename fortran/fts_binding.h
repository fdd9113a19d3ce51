/* What the routines of the mpi module that take buffers are written with. Included after f08_routines.h.
 *
 * With contiguous buffers such a routine calls that of mpif.h, by its symbol, so a profiler that
 * replaces mpi_send_ sees the call. A section with gaps goes to the procedure of mpi_f08, whose
 * arguments are laid out alike and which knows the special arguments of both modules. */
#ifndef GOMPI_FORTRAN_FTS_BINDING_H
#define GOMPI_FORTRAN_FTS_BINDING_H

#include "f08_binding.h"

#define FTS_ROUTINE(name, ...)                                         \
    void name##_mpif(__VA_ARGS__) __asm__(LOWER_PREFIX #name "_");     \
    static void name##_fts(__VA_ARGS__);                               \
    MANGLING(name##_fts, name##_fts_symbol, LOWER_PREFIX #name "_fts_"); \
    static void name##_fts(__VA_ARGS__)

#define ADDRESS(buffer) ((struct choice *)buffer)->address
#define HAS_GAPS(buffer) (((struct choice *)buffer)->rank > 0 && gompi_fortran_has_gaps(buffer))

#endif
