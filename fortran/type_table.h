#ifndef GOMPI_FORTRAN_TYPE_TABLE_H
#define GOMPI_FORTRAN_TYPE_TABLE_H

#include <stddef.h>

#include "mpi.h"

/* What a CLASS(*) variable knows of its value's type, as gfortran lays it out. */
struct type_table {
    int hash;
    size_t size;
    const void *parent, *initial;
    void (*copy)(const MPI_Fint *, MPI_Fint *);
    void *finalize, *deallocate;
};

#endif
