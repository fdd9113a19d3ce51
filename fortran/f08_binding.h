/* What the procedures of mpi_f08 are written with.
 *
 * Like the routines of mpif.h they are compiled twice: see binding.h. The including
 * file defines CALL, and the starts of the symbols, MPI_PREFIX and MPIX_PREFIX.
 * A handle is passed as the address of its integer, and an absent ierror as NULL. */
#ifndef GOMPI_FORTRAN_F08_BINDING_H
#define GOMPI_FORTRAN_F08_BINDING_H

#include "binding.h"
#include "f08_choice.h"

#define F08_ROUTINE(result, family, name, ...)                         \
    static result family##_##name(__VA_ARGS__);                        \
    MANGLING(family##_##name, name##_symbol, family##_PREFIX #name "_"); \
    static result family##_##name(__VA_ARGS__)

#define F08_SYNONYM(name, other) MANGLING(MPI_##name, other##_symbol, MPI_PREFIX #other "_");

#define DEFAULT_IERROR   \
    MPI_Fint no_ierror;  \
    if (ierror == NULL)  \
    ierror = &no_ierror

/* The hand-written routines of mpif.h serve here too, without their symbols. */
#undef ROUTINE
#define ROUTINE(result, lower, upper, ...) static UNUSED result lower##_body(__VA_ARGS__)
#define ARGUMENT_BLANKS KEEP_LEADING_BLANKS /* as MPICH's mpi_f08 does for a spawned program */
#include "special.h"

/* The procedures that C has no function for. */

F08_ROUTINE(void, MPI, f_sync_reg_f08ts, UNUSED struct choice *buf, MPI_Fint *ierror)
{
    DEFAULT_IERROR;
    *ierror = MPI_SUCCESS;
}

F08_ROUTINE(void, MPI, sizeof_f08ts, struct choice *x, MPI_Fint *size, MPI_Fint *ierror)
{
    DEFAULT_IERROR;
    *size = (MPI_Fint)x->element_size;
    *ierror = MPI_SUCCESS;
}

/* MPICH has these in its module of types, and also lets Fortran convert C's status. */
#define STATUS_CONVERSION(name, from_type, to_type)                                                  \
    static void status_##name(from_type *from, to_type *to, MPI_Fint *ierror)                        \
    {                                                                                                \
        DEFAULT_IERROR;                                                                              \
        *ierror = CALL(MPI_Status_##name)(from, to);                                                 \
    }                                                                                                \
    MANGLING(status_##name, name##_symbol, "__mpi_f08_types_MOD_" LOWER_PREFIX "mpi_status_" #name);

STATUS_CONVERSION(f2f08, MPI_Fint, MPI_F08_status)
STATUS_CONVERSION(f082f, MPI_F08_status, MPI_Fint)
STATUS_CONVERSION(c2f08, MPI_Status, MPI_F08_status)
STATUS_CONVERSION(f082c, MPI_F08_status, MPI_Status)

#endif
