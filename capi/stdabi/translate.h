/* libmpi_abi.so turns each call of the standard ABI into one of libgompi.so.
 * These are the translations that no table describes. */
#ifndef GOMPI_STDABI_TRANSLATE_H
#define GOMPI_STDABI_TRANSLATE_H

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>

#include "values.h"

#define PROFILED(name) extern __typeof__(P##name) name __attribute__((weak, alias("P" #name)))

/* Marks an output that the engine has not written, so that the program's stays as it was. */
#define UNSET INT_MIN

#pragma GCC visibility push(hidden)

/* Prints one line and ends the process. */
_Noreturn void give_up(const char *format, ...) __attribute__((cold, format(printf, 1, 2)));

/* MPI_UNWEIGHTED and MPI_WEIGHTS_EMPTY in MPICH's ABI. */
extern int *native_unweighted, *native_weights_empty;

int native_failure(int code) __attribute__((cold));
int standard_failure(int code) __attribute__((cold));
/* Calls the error handler that the engine has chosen, if any, and returns the call's standard code. */
int call_due_handler(int result) __attribute__((cold));
void *allocate(MPI_Count count, size_t size) __attribute__((malloc, returns_nonnull));

/* The lengths of arrays, named as in the function table. Each is 0 where the engine reads nothing. */
int length_peers(MPI_Comm comm);
int length_peersUnlessInPlace(MPI_Comm comm, const void *sendbuf);
int length_indegree(MPI_Comm comm);
int length_outdegree(MPI_Comm comm);
MPI_Count length_degreeSum(const int *degrees, int n);
int length_edgeCount(const int *index, int nnodes);
bool is_root(MPI_Comm comm, int root);

/* These finish an output whose meaning depends on another argument. */
void translate_attribute(int keyval, void *attribute_val, int found);
void translate_contents(int datatype, int *integers);
void translate_detached(void *buffer_addr);

/* These make the callbacks of a new object get their arguments in the standard ABI. */
void relay_MPI_User_function(int op);
void relay_MPI_User_function_c(int op);
void relay_MPI_Comm_copy_attr_function(int keyval);
void relay_MPI_Type_copy_attr_function(int keyval);
void relay_MPI_Win_copy_attr_function(int keyval);
void relay_MPI_Comm_errhandler_function(int errhandler);
void relay_MPI_File_errhandler_function(int errhandler);
void relay_MPI_Session_errhandler_function(int errhandler);
void relay_MPI_Win_errhandler_function(int errhandler);
#define relay_MPI_Copy_function relay_MPI_Comm_copy_attr_function

#pragma GCC visibility pop

static inline int native_errorcode(int code) { return code == MPI_SUCCESS ? code : native_failure(code); }
static inline int standard_errorcode(int code) { return code == MPI_SUCCESS ? code : standard_failure(code); }

/* The last step of every call. */
static inline int conclude(int result) { return result == MPI_SUCCESS ? result : call_due_handler(result); }

/* Exchanges two values, which keeps a translation one to one. */
static inline intptr_t swapped(intptr_t value, intptr_t a, intptr_t b) { return value == a ? b : value == b ? a : value; }

static inline intptr_t native_file(MPI_File file) { return swapped((intptr_t)file, (intptr_t)MPI_FILE_NULL, NATIVE_FILE_NULL); }
static inline MPI_File standard_file(intptr_t file) { return (MPI_File)native_file((MPI_File)file); }

/* libgompi's MPI_T_PVAR_ALL_HANDLES is -1. */
static inline intptr_t native_pvar(MPI_T_pvar_handle handle) { return swapped((intptr_t)handle, (intptr_t)MPI_T_PVAR_ALL_HANDLES, -1); }
static inline MPI_T_pvar_handle standard_pvar(intptr_t handle) { return (MPI_T_pvar_handle)native_pvar((MPI_T_pvar_handle)handle); }

static inline MPI_Offset native_displacement(MPI_Offset disp)
{
    return swapped(disp, MPI_DISPLACEMENT_CURRENT, NATIVE_DISPLACEMENT_CURRENT);
}

static inline void *native_buffer(const void *buffer)
{
    if (__builtin_expect(buffer == MPI_IN_PLACE || buffer == MPI_BUFFER_AUTOMATIC, 0))
        return (void *)(intptr_t)(buffer == MPI_IN_PLACE ? NATIVE_IN_PLACE : NATIVE_BUFFER_AUTOMATIC);
    return (void *)buffer;
}

static inline int *native_weight(const int *weights)
{
    return weights == MPI_UNWEIGHTED ? native_unweighted : weights == MPI_WEIGHTS_EMPTY ? native_weights_empty : (int *)weights;
}

struct native_status {
    int count[2]; /* and whether it was cancelled */
    int source, tag, error;
};

#define IGNORED_STATUS ((struct native_status *)NATIVE_STATUS_IGNORE)
#define UNSET_STATUS ((struct native_status){{0, 0}, UNSET, 0, UNSET})

/* Stores those fields of an UNSET_STATUS that the engine has written. */
static inline void store_status(MPI_Status *to, const struct native_status *from)
{
    if (from->source != UNSET) {
        to->MPI_SOURCE = standard_rank(from->source);
        to->MPI_TAG = standard_tag(from->tag);
        to->MPI_internal[0] = from->count[0];
        to->MPI_internal[1] = from->count[1];
    }
    if (from->error != UNSET)
        to->MPI_ERROR = standard_errorcode(from->error);
}

/* For the calls that read or change a status of the program's. They only copy the source,
 * tag and error, which may be uninitialized, so those keep their standard values. */
static inline struct native_status *lend_status(struct native_status *to, const MPI_Status *from)
{
    if (from == MPI_STATUS_IGNORE)
        return IGNORED_STATUS;
    *to = (struct native_status){{from->MPI_internal[0], from->MPI_internal[1]}, from->MPI_SOURCE, from->MPI_TAG, from->MPI_ERROR};
    return to;
}

static inline void take_back_status(MPI_Status *to, const struct native_status *from)
{
    to->MPI_SOURCE = from->source;
    to->MPI_TAG = from->tag;
    to->MPI_ERROR = from->error;
    to->MPI_internal[0] = from->count[0];
    to->MPI_internal[1] = from->count[1];
}

/* An array of up to this many elements is translated on the stack. */
#define SHORT_ARRAY 128

static inline void release_array(void **heap)
{
    if (*heap != NULL)
        free(*heap);
}

/* Declares name_, with room for name_length native elements until the block ends.
 * A null array stays null and a negative length counts as 0: the engine reports both. */
#define ARRAY(type, name, length)                                                 \
    const MPI_Count name##_length = name != NULL ? (length) : 0;                  \
    type name##_stack[SHORT_ARRAY];                                               \
    __attribute__((cleanup(release_array))) void *name##_heap =                   \
        name##_length > SHORT_ARRAY ? allocate(name##_length, sizeof(type)) : NULL; \
    type *name##_ = name == NULL ? NULL : name##_heap != NULL ? name##_heap : name##_stack

#endif
