/* The procedures of mpi_f08 under their mpi_ names. */
#define LOWER_PREFIX ""
#define MPI_PREFIX "mpi_"
#define MPIX_PREFIX "mpix_"
#define CALL(function) function

#include "f08_routines.h"
#include "fts_routines.h"
