#include "sentinels.h"

#pragma GCC visibility push(default)

/* The linker warns if a block here is less aligned than gfortran's. */
#define COMMON_BLOCK __attribute__((aligned(16)))

COMMON_BLOCK struct mpipriv1 mpipriv1_;
COMMON_BLOCK struct mpipriv2 mpipriv2_;
COMMON_BLOCK struct mpiprivc mpiprivc_;
COMMON_BLOCK MPI_Fint mpifcmb5_;
COMMON_BLOCK MPI_Fint mpifcmb9_;
COMMON_BLOCK MPI_Fint mpifcmba_;

MPI_Fint *MPI_F_STATUS_IGNORE = mpipriv1_.status_ignore;
MPI_Fint *MPI_F_STATUSES_IGNORE = mpipriv2_.statuses_ignore;

/* Tools that wrap MPICH's Fortran routines find the other sentinels under these names. */
void *MPIR_F_MPI_BOTTOM = &mpipriv1_.bottom;
void *MPIR_F_MPI_IN_PLACE = &mpipriv1_.in_place;
void *MPIR_F_MPI_UNWEIGHTED = &mpifcmb5_;
void *MPIR_F_MPI_WEIGHTS_EMPTY = &mpifcmb9_;
void *MPIR_F_MPI_BUFFER_AUTOMATIC = &mpifcmba_;
void *MPI_F_ARGV_NULL = &mpiprivc_.argv_null;
void *MPI_F_ARGVS_NULL = &mpiprivc_.argvs_null;
MPI_Fint *MPI_F_ERRCODES_IGNORE = &mpipriv2_.errcodes_ignore;

/* MPICH fills in those addresses when such a tool calls mpirinitf_. Ours are right from the start. */
int MPIR_F_NeedInit = 0;
void mpirinitf_(void) {}

#pragma GCC visibility pop
