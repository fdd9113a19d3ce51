/* The routines of mpif.h under their mpi_ names. */
#define LOWER_PREFIX ""
#define UPPER_PREFIX ""
#define CALL(function) function

#include "callbacks.h"
#include "routines.h"
#include "special.h"
