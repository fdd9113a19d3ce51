/* What the mpif.h routines are written with.
 *
 * The routines are compiled twice. The including file defines LOWER_PREFIX and
 * UPPER_PREFIX, which start their symbols, and CALL, which picks the C function
 * each one calls: MPI_ for the mpi_ names and PMPI_ for the pmpi_ names. That is
 * how a profiler written in C sees every Fortran call exactly once. */
#ifndef GOMPI_FORTRAN_BINDING_H
#define GOMPI_FORTRAN_BINDING_H

#include <stdlib.h>

#include "convert.h"
#include "fortran_support.h"
#include "sentinels.h"

/* Symbols are spelled as strings because mpi.h has macros named like some, such as MPI_DUP_FN. */
#define MANGLING(body, id, symbol) \
    extern __typeof__(body) id __asm__(symbol) __attribute__((weak, alias(#body), visibility("default")))

/* ROUTINE starts the definition of a routine, under the four names that Fortran compilers give it. */
#define ROUTINE(result, lower, upper, ...)                            \
    static result lower##_body(__VA_ARGS__);                          \
    MANGLING(lower##_body, lower##_plain, LOWER_PREFIX #lower);       \
    MANGLING(lower##_body, lower##_single, LOWER_PREFIX #lower "_");  \
    MANGLING(lower##_body, lower##_double, LOWER_PREFIX #lower "__"); \
    MANGLING(lower##_body, lower##_upper, UPPER_PREFIX #upper);       \
    static result lower##_body(__VA_ARGS__)

#define UNUSED __attribute__((unused))

#endif
