/* The predefined callbacks of mpif.h. Included once for each set of names: see binding.h. */
#include "binding.h"

/* value is the type that holds an attribute: INTEGER in MPI-1, an address-sized integer since. */
#define COPY_PARAMETERS(value)                                                                    \
    UNUSED MPI_Fint *object, UNUSED MPI_Fint *keyval, UNUSED value *extra_state, UNUSED value *in, \
        UNUSED value *out, MPI_Fint *flag, MPI_Fint *ierror
#define DELETE_PARAMETERS \
    UNUSED MPI_Fint *object, UNUSED MPI_Fint *keyval, UNUSED void *value, UNUSED void *extra_state, MPI_Fint *ierror

#define DUPLICATE { *out = *in; *flag = 1; *ierror = MPI_SUCCESS; }
#define COPY_NOTHING { *flag = 0; *ierror = MPI_SUCCESS; }
#define DELETE_NOTHING { *ierror = MPI_SUCCESS; }

ROUTINE(void, mpi_dup_fn, MPI_DUP_FN, COPY_PARAMETERS(MPI_Fint)) DUPLICATE
ROUTINE(void, mpi_null_copy_fn, MPI_NULL_COPY_FN, COPY_PARAMETERS(MPI_Fint)) COPY_NOTHING
ROUTINE(void, mpi_null_delete_fn, MPI_NULL_DELETE_FN, DELETE_PARAMETERS) DELETE_NOTHING

ROUTINE(void, mpi_comm_dup_fn, MPI_COMM_DUP_FN, COPY_PARAMETERS(MPI_Aint)) DUPLICATE
ROUTINE(void, mpi_comm_null_copy_fn, MPI_COMM_NULL_COPY_FN, COPY_PARAMETERS(MPI_Aint)) COPY_NOTHING
ROUTINE(void, mpi_comm_null_delete_fn, MPI_COMM_NULL_DELETE_FN, DELETE_PARAMETERS) DELETE_NOTHING

ROUTINE(void, mpi_type_dup_fn, MPI_TYPE_DUP_FN, COPY_PARAMETERS(MPI_Aint)) DUPLICATE
ROUTINE(void, mpi_type_null_copy_fn, MPI_TYPE_NULL_COPY_FN, COPY_PARAMETERS(MPI_Aint)) COPY_NOTHING
ROUTINE(void, mpi_type_null_delete_fn, MPI_TYPE_NULL_DELETE_FN, DELETE_PARAMETERS) DELETE_NOTHING

ROUTINE(void, mpi_win_dup_fn, MPI_WIN_DUP_FN, COPY_PARAMETERS(MPI_Aint)) DUPLICATE
ROUTINE(void, mpi_win_null_copy_fn, MPI_WIN_NULL_COPY_FN, COPY_PARAMETERS(MPI_Aint)) COPY_NOTHING
ROUTINE(void, mpi_win_null_delete_fn, MPI_WIN_NULL_DELETE_FN, DELETE_PARAMETERS) DELETE_NOTHING

/* Only its address means anything: the standard forbids calling it. */
ROUTINE(void, mpi_conversion_fn_null, MPI_CONVERSION_FN_NULL, void) {}
