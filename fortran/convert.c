#include "convert.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "fortran_support.h"

void *gompi_fortran_allocate(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size);
    if (memory == NULL) {
        fprintf(stderr, "gompi: out of memory: cannot get %zu bytes to convert a Fortran argument\n", count * size);
        PMPI_Abort(MPI_COMM_WORLD, MPI_ERR_NO_MEM);
        abort();
    }
    return memory;
}

char *gompi_fortran_read_string(const char *text, fortran_length length, enum leading_blanks leading)
{
    size_t start = 0, end = length;
    while (end > 0 && text[end - 1] == ' ')
        end--;
    while (leading == STRIP_LEADING_BLANKS && start < end && text[start] == ' ')
        start++;
    return memcpy(gompi_fortran_allocate(end - start + 1, 1), text + start, end - start);
}

void gompi_fortran_write_string(char *text, fortran_length length, const char *value)
{
    size_t used = strlen(value);
    if (used > length)
        used = length;
    memcpy(text, value, used);
    memset(text + used, ' ', length - used);
}

MPI_Aint *gompi_fortran_widen(const MPI_Fint *values, int count)
{
    /* A negative count is left for the C function to report. */
    MPI_Aint *wide = gompi_fortran_allocate(count > 0 ? (size_t)count : 0, sizeof *wide);
    for (int i = 0; i < count; i++)
        wide[i] = values[i];
    return wide;
}

int gompi_fortran_narrow(MPI_Fint *result, MPI_Aint value, const char *function, const char *argument)
{
    *result = (MPI_Fint)value;
    return *result == value ? MPI_SUCCESS : gompi_fortran_overflow(function, argument, value);
}

/* A program may know each name under an address of its own. */
#pragma GCC visibility push(default)
extern gompi_fortran_procedure null_plain __asm__("mpi_conversion_fn_null"), null_single __asm__("mpi_conversion_fn_null_"),
    null_double __asm__("mpi_conversion_fn_null__"), null_upper __asm__("MPI_CONVERSION_FN_NULL");
#pragma GCC visibility pop

gompi_fortran_procedure *gompi_fortran_conversion(gompi_fortran_procedure *procedure)
{
    int is_null = procedure == null_plain || procedure == null_single || procedure == null_double || procedure == null_upper;
    return is_null ? NULL : procedure;
}

static int is_blank(const char *text, fortran_length length)
{
    while (length > 0 && text[length - 1] == ' ')
        length--;
    return length == 0;
}

char **gompi_fortran_read_arguments(const char *first, fortran_length length, size_t stride, enum leading_blanks leading)
{
    size_t count = 0, step = stride * length;
    while (!is_blank(first + count * step, length))
        count++;
    char **list = gompi_fortran_allocate(count + 1, sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = gompi_fortran_read_string(first + i * step, length, leading);
    return list;
}

void gompi_fortran_free_arguments(char **list)
{
    for (char **item = list; item != NULL && *item != NULL; item++)
        free(*item);
    free(list);
}
