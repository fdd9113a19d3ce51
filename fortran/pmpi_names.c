/* The routines of mpif.h under their pmpi_ names. */
#define LOWER_PREFIX "p"
#define UPPER_PREFIX "P"
#define CALL(function) P##function

#include "callbacks.h"
#include "routines.h"
#include "special.h"
