/* The special arguments of mpif.h. Each is a variable in a common block, known by its address.
 *
 * A program that includes mpif.h has its own copy of the blocks, and the dynamic
 * linker binds the library to that copy. So nothing is set up at run time, and
 * it does not matter which language called MPI_Init. */
#ifndef GOMPI_FORTRAN_SENTINELS_H
#define GOMPI_FORTRAN_SENTINELS_H

#include "mpi.h"

#pragma GCC visibility push(default)
extern struct mpipriv1 {
    MPI_Fint bottom, in_place, status_ignore[MPI_F_STATUS_SIZE];
} mpipriv1_;
extern struct mpipriv2 {
    MPI_Fint statuses_ignore[MPI_F_STATUS_SIZE], errcodes_ignore;
} mpipriv2_;
extern struct mpiprivc {
    char argvs_null, argv_null;
} mpiprivc_;
extern MPI_Fint mpifcmb5_; /* MPI_UNWEIGHTED */
extern MPI_Fint mpifcmb9_; /* MPI_WEIGHTS_EMPTY */
extern MPI_Fint mpifcmba_; /* MPI_BUFFER_AUTOMATIC */
#pragma GCC visibility pop

static inline void *c_buffer(void *buffer)
{
    if (buffer == &mpipriv1_.bottom)
        return MPI_BOTTOM;
    return buffer == &mpipriv1_.in_place ? MPI_IN_PLACE : buffer;
}

static inline void *c_attached_buffer(void *buffer)
{
    return buffer == &mpifcmba_ ? MPI_BUFFER_AUTOMATIC : c_buffer(buffer);
}

/* A Fortran status is laid out as C's, so one or an array of them passes in place.
 * C's two ways to ignore statuses are one value; Fortran's are as interchangeable here. */
static inline MPI_Status *c_status(MPI_Fint *status)
{
    if (status == mpipriv1_.status_ignore || status == mpipriv2_.statuses_ignore)
        return MPI_STATUS_IGNORE;
    return (MPI_Status *)status;
}

static inline int *c_weights(MPI_Fint *weights)
{
    if (weights == &mpifcmb5_)
        return MPI_UNWEIGHTED;
    return weights == &mpifcmb9_ ? MPI_WEIGHTS_EMPTY : weights;
}

static inline int *c_errcodes(MPI_Fint *errcodes)
{
    return errcodes == &mpipriv2_.errcodes_ignore ? MPI_ERRCODES_IGNORE : errcodes;
}

#endif
