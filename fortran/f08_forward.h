/* Entry points for the procedures that keep a buffer's address after they return.
 *
 * gfortran passes a temporary copy of a section such as a(:)%x or z%re, unless the
 * interface is BIND(C). So those are, and their buffers come in C descriptors. Each
 * entry point turns these into gfortran's own, and calls the procedure under the
 * name that the standard gives it, where a profiler written in Fortran expects it. */
#ifndef GOMPI_FORTRAN_F08_FORWARD_H
#define GOMPI_FORTRAN_F08_FORWARD_H

#include "f08_choice.h"

/* gfortran's CFI_cdesc_t, whose header is installed only with that compiler. */
struct c_descriptor {
    void *address;
    size_t element_size;
    int version;
    signed char rank, attribute;
    short type;
    struct {
        ptrdiff_t lower, extent, byte_stride;
    } dimensions[];
};

union choice_room {
    struct choice choice;
    ptrdiff_t words[5 + 3 * GOMPI_MAX_RANK];
};

__attribute__((visibility("hidden"))) struct choice *gompi_fortran_choice(const struct c_descriptor *from, union choice_room *room);

#define CHOICE(buffer)               \
    union choice_room buffer##_room; \
    buffer = gompi_fortran_choice(buffer, &buffer##_room)

/* A string comes in a descriptor too, and goes on with a hidden length. */
#define TEXT(string)                                                          \
    size_t string##_length = ((struct c_descriptor *)string)->element_size; \
    string = ((struct c_descriptor *)string)->address

/* Starts the definition of the entry point for the procedure with that symbol. */
#define FORWARD(symbol, ...) \
    void symbol(__VA_ARGS__); \
    void symbol##cfi(__VA_ARGS__)

#endif
