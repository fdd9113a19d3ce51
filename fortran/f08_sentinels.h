/* The special arguments of mpi_f08. Each function turns one into its equal in
 * mpif.h, so the routines understand both sets. */
#ifndef GOMPI_FORTRAN_F08_SENTINELS_H
#define GOMPI_FORTRAN_F08_SENTINELS_H

#include "fortran_support.h"
#include "sentinels.h"

/* The symbol that gfortran gives to a module's variable or procedure. */
#define IN_MODULE(module, name) __asm__("__mpi_f08_" #module "_MOD_" #name)

#pragma GCC visibility push(default)
extern int MPIR_F08_MPI_BOTTOM, MPIR_F08_MPI_IN_PLACE;
extern MPI_F08_status MPIR_F08_MPI_STATUS_IGNORE_OBJ, MPIR_F08_MPI_STATUSES_IGNORE_OBJ[1];
extern MPI_Fint f08_errcodes_ignore IN_MODULE(link_constants, mpi_errcodes_ignore);
extern MPI_Fint f08_unweighted IN_MODULE(link_constants, mpi_unweighted);
extern MPI_Fint f08_weights_empty IN_MODULE(link_constants, mpi_weights_empty);
extern MPI_Fint f08_buffer_automatic IN_MODULE(link_constants, mpi_buffer_automatic);
extern char f08_argv_null IN_MODULE(link_constants, mpi_argv_null);
extern char f08_argvs_null IN_MODULE(link_constants, mpi_argvs_null);
extern gompi_fortran_procedure f08_conversion_null IN_MODULE(callbacks, mpi_conversion_fn_null);
extern gompi_fortran_procedure f08_conversion_null_c IN_MODULE(callbacks, mpi_conversion_fn_null_c);
#pragma GCC visibility pop

static inline MPI_Fint *mpif_status(void *status)
{
    int ignored = status == &MPIR_F08_MPI_STATUS_IGNORE_OBJ || status == MPIR_F08_MPI_STATUSES_IGNORE_OBJ;
    return ignored ? mpipriv1_.status_ignore : status;
}

static inline MPI_Fint *mpif_weights(MPI_Fint *weights)
{
    if (weights == &f08_unweighted)
        return &mpifcmb5_;
    return weights == &f08_weights_empty ? &mpifcmb9_ : weights;
}

static inline MPI_Fint *mpif_errcodes(MPI_Fint *errcodes)
{
    return errcodes == &f08_errcodes_ignore ? &mpipriv2_.errcodes_ignore : errcodes;
}

static inline char *mpif_arguments(char *arguments)
{
    if (arguments == &f08_argv_null)
        return &mpiprivc_.argv_null;
    return arguments == &f08_argvs_null ? &mpiprivc_.argvs_null : arguments;
}

static inline gompi_fortran_procedure *mpif_conversion(gompi_fortran_procedure *procedure)
{
    return procedure == f08_conversion_null || procedure == f08_conversion_null_c ? NULL : procedure;
}

#endif
