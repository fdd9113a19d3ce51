/* What a program built with MPICH's mpi module may ask of its Fortran library, besides the routines
 * of mpif.h: the code that gfortran made of the modules mpi_constants and mpi_sizeofs, in 4.0.2 and 5.0.2. */
#include "type_table.h"

#pragma GCC visibility push(default)

#define TYPE(name, c_type, hash_of_name)                                                           \
    c_type __mpi_constants_MOD___def_init_mpi_constants_##name;                                    \
    void __mpi_constants_MOD___copy_mpi_constants_##name(const MPI_Fint *from, MPI_Fint *to)       \
    {                                                                                              \
        *(c_type *)to = *(const c_type *)from;                                                     \
    }                                                                                              \
    struct type_table __mpi_constants_MOD___vtab_mpi_constants_##name = {                          \
        .hash = hash_of_name,                                                                      \
        .size = sizeof(c_type),                                                                    \
        .initial = &__mpi_constants_MOD___def_init_mpi_constants_##name,                           \
        .copy = __mpi_constants_MOD___copy_mpi_constants_##name,                                   \
    };

#define HANDLE(name, stem, hash_of_name)                                                           \
    TYPE(name, MPI_Fint, hash_of_name)                                                             \
    int __mpi_constants_MOD_##stem##eq(const MPI_Fint *a, const MPI_Fint *b) { return *a == *b; }  \
    int __mpi_constants_MOD_##stem##neq(const MPI_Fint *a, const MPI_Fint *b) { return *a != *b; }

HANDLE(Mpi_comm, comm, 41315982)
HANDLE(Mpi_datatype, datatype, 48485222)
HANDLE(Mpi_errhandler, errhandler, 39840743)
HANDLE(Mpi_file, file, 33442942)
HANDLE(Mpi_group, group, 74059165)
HANDLE(Mpi_info, info, 21151184)
HANDLE(Mpi_message, message, 13592485)
HANDLE(Mpi_op, op, 49666883)
HANDLE(Mpi_request, request, 15291309)
HANDLE(Mpi_session, session, 64199604)
HANDLE(Mpi_win, win, 37378874)
HANDLE(Mpix_stream, stream, 35735940)
TYPE(Mpi_status, MPI_Status, 5819988)

/* MPI_SIZEOF has a routine for each type, and one ending in v for its vectors. */
#define SIZEOF_ROUTINE(suffix, bytes)                                                              \
    void __mpi_sizeofs_MOD_mpi_sizeof_##suffix(const void *x, MPI_Fint *size, MPI_Fint *ierror)    \
    {                                                                                              \
        (void)x;                                                                                   \
        *size = bytes;                                                                             \
        *ierror = MPI_SUCCESS;                                                                     \
    }
#define SIZEOF(suffix, bytes) SIZEOF_ROUTINE(suffix, bytes) SIZEOF_ROUTINE(suffix##v, bytes)

/* In both versions */
SIZEOF(i1, 1)
SIZEOF(i2, 2)
SIZEOF(i8, 8)

/* In 4.0.2 */
SIZEOF(ch, 1)
SIZEOF(cx, 8)
SIZEOF(d, 8)
SIZEOF(i, 4)
SIZEOF(l, 4)
SIZEOF(r, 4)

/* In 5.0.2 */
SIZEOF(ch1, 1)
SIZEOF(cx8, 8)
SIZEOF(cx16, 16)
SIZEOF(i4, 4)
SIZEOF(l4, 4)
SIZEOF(r4, 4)
SIZEOF(r8, 8)

#pragma GCC visibility pop
