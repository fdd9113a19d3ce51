/* A choice buffer of the modules: an argument declared TYPE(*), DIMENSION(..).
 *
 * A contiguous one goes to the C function as it is. For a section with gaps, Go
 * changes what that function gets: see capi/native/fortran_section.h. */
#ifndef GOMPI_FORTRAN_F08_CHOICE_H
#define GOMPI_FORTRAN_F08_CHOICE_H

#include <stddef.h>

#include "f08_sentinels.h"
#include "fortran_section.h"

/* The array descriptor of gfortran 8 and later. */
struct choice {
    void *address;
    ptrdiff_t offset;
    size_t element_size;
    int version;
    signed char rank, type;
    short attribute;
    ptrdiff_t span; /* the bytes that a stride counts */
    struct {
        ptrdiff_t stride, lower, upper;
    } dimensions[];
};

#pragma GCC visibility push(hidden)

int gompi_fortran_has_gaps(const struct choice *array);

int gompi_fortran_open_choice(const struct choice *array, const struct gompi_section_use *use, struct gompi_section_view *view);

/* Returns the address of the first element, or C's value for a special argument. */
void *gompi_fortran_first_element(const struct choice *buffer);

#pragma GCC visibility pop

#define first_element gompi_fortran_first_element

/* These three surround a call, whose result is the variable code. The last arguments of OPEN fill in the use. */
#define VIEW(buffer, count, datatype) struct gompi_section_view c_##buffer = {first_element(buffer), count, datatype, 0}

#define OPEN(buffer, function, ...)                                                    \
    if (code == MPI_SUCCESS && buffer->rank > 0 && gompi_fortran_has_gaps(buffer))     \
    code = gompi_fortran_open_choice(buffer, &(struct gompi_section_use){function, #buffer, __VA_ARGS__}, &c_##buffer)

#define CLOSE(buffer, request) \
    if (c_##buffer.held)       \
    gompi_fortran_close_section(&c_##buffer, code == MPI_SUCCESS ? request : MPI_REQUEST_NULL)

#endif
