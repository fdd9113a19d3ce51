/* Entry points for the Fortran bindings, where Fortran's semantics differ from
 * C's. They return an error code, after running the error handler. */
#ifndef GOMPI_FORTRAN_SUPPORT_H
#define GOMPI_FORTRAN_SUPPORT_H

#include "fortran_section.h"
#include "mpi.h"

/* The integer that holds an attribute's value or a keyval's extra state. */
enum gompi_fortran_width {
    GOMPI_FORTRAN_INTEGER = 1, /* MPI_ATTR_PUT, MPI_ATTR_GET, MPI_KEYVAL_CREATE */
    GOMPI_FORTRAN_ADDRESS = 2  /* their successors: INTEGER(KIND=MPI_ADDRESS_KIND) */
};

/* Any Fortran subroutine. */
typedef void gompi_fortran_procedure(void);

/* Values and extra state are passed widened to MPI_Aint. After a get, the
 * caller narrows *value for MPI_ATTR_GET; it is untouched when *flag is 0. */
int gompi_fortran_comm_set_attr(MPI_Comm comm, int keyval, MPI_Aint value, int width);
int gompi_fortran_comm_get_attr(MPI_Comm comm, int keyval, MPI_Aint *value, int *flag);
int gompi_fortran_type_set_attr(MPI_Datatype datatype, int keyval, MPI_Aint value);
int gompi_fortran_type_get_attr(MPI_Datatype datatype, int keyval, MPI_Aint *value, int *flag);
int gompi_fortran_win_set_attr(MPI_Win win, int keyval, MPI_Aint value);
int gompi_fortran_win_get_attr(MPI_Win win, int keyval, MPI_Aint *value, int *flag);

/* The callbacks get every argument by reference, and ierror last. */
int gompi_fortran_comm_create_keyval(gompi_fortran_procedure *copy_fn, gompi_fortran_procedure *delete_fn,
                                     int *keyval, MPI_Aint extra_state, int width);
int gompi_fortran_type_create_keyval(gompi_fortran_procedure *copy_fn, gompi_fortran_procedure *delete_fn,
                                     int *keyval, MPI_Aint extra_state);
int gompi_fortran_win_create_keyval(gompi_fortran_procedure *copy_fn, gompi_fortran_procedure *delete_fn,
                                    int *keyval, MPI_Aint extra_state);

/* The same goes for these callbacks, which get the caller's own extra_state. */
int gompi_fortran_grequest_start(gompi_fortran_procedure *query_fn, gompi_fortran_procedure *free_fn,
                                 gompi_fortran_procedure *cancel_fn, void *extra_state, MPI_Request *request);

int gompi_fortran_checkpoint_add_callbacks(gompi_fortran_procedure *checkpoint_fn, gompi_fortran_procedure *continue_fn,
                                           gompi_fortran_procedure *restart_fn, MPI_Aint extra_state);

/* A conversion function is NULL for MPI_CONVERSION_FN_NULL. */
int gompi_fortran_register_datarep(const char *datarep, gompi_fortran_procedure *read_fn, gompi_fortran_procedure *write_fn,
                                   gompi_fortran_procedure *extent_fn, MPI_Aint extra_state);

/* Says whether this process has that rank. An invalid communicator is no error here. */
int gompi_fortran_is_root(int root, int comm, int *flag);

/* Reports that value, a result of one of the MPI-1 routines, does not fit an INTEGER. */
int gompi_fortran_overflow(const char *function, const char *argument, MPI_Aint value);

/* Reduction functions and communicator error handlers need no entry point.
 * Handles are integers, so Fortran's take the same arguments as C's: pass them
 * to MPI_Op_create and MPI_Comm_create_errhandler. */

#endif
