/* Conversions between Fortran's arguments and C's.
 *
 * Most need none: handles are the same integers, and a LOGICAL is an int that
 * is 1 for .TRUE. when C writes it, and anything but 0 when C reads it. */
#ifndef GOMPI_FORTRAN_CONVERT_H
#define GOMPI_FORTRAN_CONVERT_H

#include <stddef.h>

#include "fortran_support.h"
#include "mpi.h"

/* The length of a CHARACTER argument, passed by value after all the others. Some
 * compilers pass an int and some a size_t; the low half is right for both. */
typedef unsigned int fortran_length;

/* Whether blanks at the start of a string are part of it. Those at the end never are. */
enum leading_blanks { KEEP_LEADING_BLANKS, STRIP_LEADING_BLANKS };

#pragma GCC visibility push(hidden)

/* Returns zeroed memory for the caller to free. It ends the job if there is none. */
void *gompi_fortran_allocate(size_t count, size_t size);

/* Returns a terminated copy for the caller to free. */
char *gompi_fortran_read_string(const char *text, fortran_length length, enum leading_blanks leading);

/* Returns every stride-th string of an array, up to the first blank one, as a list that ends in NULL. */
char **gompi_fortran_read_arguments(const char *first, fortran_length length, size_t stride, enum leading_blanks leading);

/* Frees such a list, which may be NULL. */
void gompi_fortran_free_arguments(char **list);

/* Stores as much of value as fits, and pads it with blanks. */
void gompi_fortran_write_string(char *text, fortran_length length, const char *value);

/* The routines that MPI-2 replaced take INTEGERs where C has MPI_Aint. The caller frees the copy. */
MPI_Aint *gompi_fortran_widen(const MPI_Fint *values, int count);

/* Stores value in an INTEGER result of such a routine, or raises an error if it does not fit. */
int gompi_fortran_narrow(MPI_Fint *result, MPI_Aint value, const char *function, const char *argument);

#pragma GCC visibility pop

/* Fortran counts from 1. MPI_UNDEFINED stays as it is. */
static inline void count_from_one(MPI_Fint *indices, int count)
{
    for (int i = 0; i < count; i++)
        if (indices[i] != MPI_UNDEFINED)
            indices[i]++;
}

/* Returns NULL for MPI_CONVERSION_FN_NULL, and any other procedure as it is. */
__attribute__((visibility("hidden"))) gompi_fortran_procedure *gompi_fortran_conversion(gompi_fortran_procedure *procedure);

static inline MPI_File c_file(MPI_Fint file)
{
    return file == 0 ? MPI_FILE_NULL : PMPI_File_f2c(file);
}

static inline MPI_Fint fortran_file(MPI_File file)
{
    return file == MPI_FILE_NULL ? 0 : PMPI_File_c2f(file);
}

#endif
