/* The procedures of mpi_f08 under MPICH's profiling names. */
#define LOWER_PREFIX "p"
#define MPI_PREFIX "pmpir_"
#define MPIX_PREFIX "pmpixr_"
#define CALL(function) P##function

#include "f08_routines.h"
#include "fts_routines.h"
