/* What gfortran would compile from the modules of mpi_f08, were they more than
 * declarations. With these in the library, a program needs no other. */
#include <string.h>

#include "binding.h"
#include "f08_sentinels.h"
#include "type_table.h"

#pragma GCC visibility push(default)

MPI_Fint f08_errcodes_ignore, f08_unweighted, f08_weights_empty, f08_buffer_automatic;
char f08_argv_null, f08_argvs_null;

/* Only their addresses mean anything: the standard forbids calling them. */
void f08_conversion_null(void) {}
void f08_conversion_null_c(void) {}

#define PROCEDURE(module, name, body) MANGLING(body, name##_symbol, "__mpi_f08_" #module "_MOD_" #name);

static void duplicate(UNUSED MPI_Fint *object, UNUSED MPI_Fint *keyval, UNUSED MPI_Aint *extra_state, MPI_Aint *in,
                      MPI_Aint *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    *out = *in;
    *flag = 1;
    *ierror = MPI_SUCCESS;
}

static void copy_nothing(UNUSED MPI_Fint *object, UNUSED MPI_Fint *keyval, UNUSED MPI_Aint *extra_state,
                         UNUSED MPI_Aint *in, UNUSED MPI_Aint *out, MPI_Fint *flag, MPI_Fint *ierror)
{
    *flag = 0;
    *ierror = MPI_SUCCESS;
}

static void delete_nothing(UNUSED MPI_Fint *object, UNUSED MPI_Fint *keyval, UNUSED MPI_Aint *value,
                           UNUSED MPI_Aint *extra_state, MPI_Fint *ierror)
{
    *ierror = MPI_SUCCESS;
}

#define CALLBACKS(object)                                         \
    PROCEDURE(callbacks, object##_dup_fn, duplicate)              \
    PROCEDURE(callbacks, object##_null_copy_fn, copy_nothing)     \
    PROCEDURE(callbacks, object##_null_delete_fn, delete_nothing)

CALLBACKS(mpi_comm)
CALLBACKS(mpi_type)
CALLBACKS(mpi_win)

static MPI_Fint equal(const MPI_Fint *a, const MPI_Fint *b)
{
    return *a == *b;
}

static MPI_Fint unequal(const MPI_Fint *a, const MPI_Fint *b)
{
    return *a != *b;
}

#define COMPARISONS(type)                       \
    PROCEDURE(types, type##_eq, equal)          \
    PROCEDURE(types, type##_f08_eq_f, equal)    \
    PROCEDURE(types, type##_f_eq_f08, equal)    \
    PROCEDURE(types, type##_neq, unequal)       \
    PROCEDURE(types, type##_f08_neq_f, unequal) \
    PROCEDURE(types, type##_f_neq_f08, unequal)

static void copy_1(const MPI_Fint *from, MPI_Fint *to)
{
    *to = *from;
}

static void copy_5(const MPI_Fint *from, MPI_Fint *to)
{
    memmove(to, from, 5 * sizeof *to);
}

#define DERIVED_TYPE(name, words, hash)                                              \
    PROCEDURE(types, __copy_mpi_f08_types_##name, copy_##words)                      \
    MPI_Fint name##_initial[words] IN_MODULE(types, __def_init_mpi_f08_types_##name); \
    struct type_table name##_table IN_MODULE(types, __vtab_mpi_f08_types_##name) = { \
        hash, sizeof name##_initial, NULL, name##_initial, copy_##words, NULL, NULL};

/* A named constant of a derived type is passed by the address of the module's copy. */
#define HANDLE(name, value) const MPI_Fint name##_handle IN_MODULE(compile_constants, name) = value;

#include "f08_symbols.h"

/* The mpi module mentions CLASS(*), so a program that does too expects that type's table there. */
struct type_table any_type_table __asm__("__gompi_choice_MOD___vtab__STAR") = {0, sizeof(void *), NULL, NULL, NULL, NULL, NULL};

/* The rest serves only programs that were compiled with MPICH's module. */

#define SIZEOF(type, bytes)                                                        \
    static void size_of_##type(UNUSED void *x, MPI_Fint *size, MPI_Fint *ierror)   \
    {                                                                              \
        *size = bytes;                                                             \
        if (ierror != NULL)                                                        \
            *ierror = MPI_SUCCESS;                                                 \
    }                                                                              \
    PROCEDURE(types, mpi_sizeof_##type, size_of_##type)

SIZEOF(character, 1)
SIZEOF(logical, 4)
SIZEOF(xint8, 1)
SIZEOF(xint16, 2)
SIZEOF(xint32, 4)
SIZEOF(xint64, 8)
SIZEOF(xreal32, 4)
SIZEOF(xreal64, 8)
SIZEOF(xreal128, 16)
SIZEOF(xcomplex32, 8)
SIZEOF(xcomplex64, 16)
SIZEOF(xcomplex128, 32)

static void assign_status(MPI_Fint *to, const MPI_Fint *from)
{
    copy_5(from, to);
}

PROCEDURE(types, mpi_status_c_assign_f08, assign_status)
PROCEDURE(types, mpi_status_f08_assign_c, assign_status)

static MPI_Fint same_handle(MPI_Fint handle)
{
    return handle;
}

#define CASTS(type) PROCEDURE(types, type##_c2f, same_handle) PROCEDURE(types, type##_f2c, same_handle)

CASTS(mpi_comm)
CASTS(mpi_datatype)
CASTS(mpi_errhandler)
CASTS(mpi_group)
CASTS(mpi_info)
CASTS(mpi_message)
CASTS(mpi_op)
CASTS(mpi_request)
CASTS(mpi_session)
CASTS(mpi_win)

#pragma GCC visibility pop
