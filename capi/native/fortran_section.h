/* How the Fortran bindings pass an array section with gaps. The Go side is bind/section.go. */
#ifndef GOMPI_FORTRAN_SECTION_H
#define GOMPI_FORTRAN_SECTION_H

#include <stdint.h>

#include "mpi.h"

#define GOMPI_MAX_RANK 15

/* Runs of bytes, repeated along each axis. */
struct gompi_section {
    void *address;
    int64_t run, rank;
    struct {
        int64_t count, stride;
    } axes[GOMPI_MAX_RANK];
};

/* What the C function gets for a buffer. It starts as what the program passed. */
struct gompi_section_view {
    void *address;
    MPI_Count count;
    MPI_Datatype datatype;
    int held; /* nonzero if it must be closed */
};

/* What a call does with a buffer. Whatever does not apply is zero. */
struct gompi_section_use {
    const char *function, *argument;
    const void *counts, *displs; /* one for each block */
    const MPI_Datatype *datatypes;
    int count_width, displ_width;
    enum {
        /* A new datatype describes the section. If a gap divides one value: */
        GOMPI_BY_TYPE_OR_BYTES, /* it describes bytes instead */
        GOMPI_BY_TYPE_OR_COPY,  /* the section is copied */
        GOMPI_BY_TYPE,          /* the call fails */
        GOMPI_BY_PARTITION,     /* A new datatype describes one partition. */
        GOMPI_BY_COPY,          /* The call works on a contiguous copy. */
        GOMPI_AS_IT_LIES        /* The call fails if its data reaches a gap. */
    } method;
    enum {
        GOMPI_ONE_BLOCK,
        GOMPI_BLOCK_PER_PEER,
        GOMPI_BLOCK_PER_SOURCE,
        GOMPI_BLOCK_PER_DESTINATION,
        GOMPI_ALL_SHARES, /* the two buffers of MPI_Reduce_scatter */
        GOMPI_OWN_SHARE
    } blocks;
    enum { GOMPI_EVERY_RANK, GOMPI_ONLY_ROOT, GOMPI_ONLY_LEAVES, GOMPI_ROOT_OR_LEAVES } role;
    int written, in_place;
    int partitions, root;
    MPI_Fint comm, win, file; /* whose error handler applies */
};

/* Changes the view so that the C function reaches the section's elements. */
int gompi_fortran_open_section(const void *section, const void *use, void *view);

/* Follows the call. request is the one that it made, or MPI_REQUEST_NULL. */
int gompi_fortran_close_section(void *view, int request);

#endif
