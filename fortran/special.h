/* The routines that the function table cannot describe. capi/gen skips those
 * listed in its handWrittenFortran. Included once for each set of names: see binding.h. */
#include <limits.h>

#include "binding.h"

/* Attributes. Fortran stores integers where C stores addresses, and its callbacks
 * take their arguments by reference, so these do not go through the C functions. */

ROUTINE(void, mpi_keyval_create, MPI_KEYVAL_CREATE, gompi_fortran_procedure *copy_fn,
        gompi_fortran_procedure *delete_fn, MPI_Fint *keyval, MPI_Fint *extra_state, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_comm_create_keyval(copy_fn, delete_fn, keyval, *extra_state, GOMPI_FORTRAN_INTEGER);
}

ROUTINE(void, mpi_comm_create_keyval, MPI_COMM_CREATE_KEYVAL, gompi_fortran_procedure *copy_fn,
        gompi_fortran_procedure *delete_fn, MPI_Fint *keyval, MPI_Aint *extra_state, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_comm_create_keyval(copy_fn, delete_fn, keyval, *extra_state, GOMPI_FORTRAN_ADDRESS);
}

ROUTINE(void, mpi_type_create_keyval, MPI_TYPE_CREATE_KEYVAL, gompi_fortran_procedure *copy_fn,
        gompi_fortran_procedure *delete_fn, MPI_Fint *keyval, MPI_Aint *extra_state, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_type_create_keyval(copy_fn, delete_fn, keyval, *extra_state);
}

ROUTINE(void, mpi_attr_put, MPI_ATTR_PUT, MPI_Fint *comm, MPI_Fint *keyval, MPI_Fint *value, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_comm_set_attr(*comm, *keyval, *value, GOMPI_FORTRAN_INTEGER);
}

ROUTINE(void, mpi_comm_set_attr, MPI_COMM_SET_ATTR, MPI_Fint *comm, MPI_Fint *keyval, MPI_Aint *value,
        MPI_Fint *ierror)
{
    *ierror = gompi_fortran_comm_set_attr(*comm, *keyval, *value, GOMPI_FORTRAN_ADDRESS);
}

ROUTINE(void, mpi_type_set_attr, MPI_TYPE_SET_ATTR, MPI_Fint *datatype, MPI_Fint *keyval, MPI_Aint *value,
        MPI_Fint *ierror)
{
    *ierror = gompi_fortran_type_set_attr(*datatype, *keyval, *value);
}

ROUTINE(void, mpi_attr_get, MPI_ATTR_GET, MPI_Fint *comm, MPI_Fint *keyval, MPI_Fint *value, MPI_Fint *flag,
        MPI_Fint *ierror)
{
    MPI_Aint wide = 0;
    *ierror = gompi_fortran_comm_get_attr(*comm, *keyval, &wide, flag);
    if (*ierror == MPI_SUCCESS && *flag)
        *value = (MPI_Fint)wide; /* the standard keeps the low half */
}

ROUTINE(void, mpi_comm_get_attr, MPI_COMM_GET_ATTR, MPI_Fint *comm, MPI_Fint *keyval, MPI_Aint *value,
        MPI_Fint *flag, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_comm_get_attr(*comm, *keyval, value, flag);
}

ROUTINE(void, mpi_type_get_attr, MPI_TYPE_GET_ATTR, MPI_Fint *datatype, MPI_Fint *keyval, MPI_Aint *value,
        MPI_Fint *flag, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_type_get_attr(*datatype, *keyval, value, flag);
}

ROUTINE(void, mpi_win_create_keyval, MPI_WIN_CREATE_KEYVAL, gompi_fortran_procedure *copy_fn,
        gompi_fortran_procedure *delete_fn, MPI_Fint *keyval, MPI_Aint *extra_state, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_win_create_keyval(copy_fn, delete_fn, keyval, *extra_state);
}

ROUTINE(void, mpi_win_set_attr, MPI_WIN_SET_ATTR, MPI_Fint *win, MPI_Fint *keyval, MPI_Aint *value, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_win_set_attr(*win, *keyval, *value);
}

ROUTINE(void, mpi_win_get_attr, MPI_WIN_GET_ATTR, MPI_Fint *win, MPI_Fint *keyval, MPI_Aint *value, MPI_Fint *flag,
        MPI_Fint *ierror)
{
    *ierror = gompi_fortran_win_get_attr(*win, *keyval, value, flag);
}

/* Generalized requests, whose callbacks take their arguments by reference too. */

ROUTINE(void, mpi_grequest_start, MPI_GREQUEST_START, gompi_fortran_procedure *query_fn,
        gompi_fortran_procedure *free_fn, gompi_fortran_procedure *cancel_fn, MPI_Aint *extra_state,
        MPI_Fint *request, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_grequest_start(query_fn, free_fn, cancel_fn, extra_state, request);
}

/* Data representations, whose callbacks do the same. */

ROUTINE(void, mpi_register_datarep, MPI_REGISTER_DATAREP, char *datarep, gompi_fortran_procedure *read_fn,
        gompi_fortran_procedure *write_fn, gompi_fortran_procedure *extent_fn, MPI_Aint *extra_state, MPI_Fint *ierror,
        fortran_length datarep_length)
{
    char *name = gompi_fortran_read_string(datarep, datarep_length, KEEP_LEADING_BLANKS);
    *ierror = gompi_fortran_register_datarep(name, gompi_fortran_conversion(read_fn),
                                             gompi_fortran_conversion(write_fn), extent_fn, *extra_state);
    free(name);
}

/* Checkpoints, whose callbacks do the same. */

ROUTINE(void, mpix_checkpoint_add_callbacks, MPIX_CHECKPOINT_ADD_CALLBACKS, gompi_fortran_procedure *checkpoint_fn,
        gompi_fortran_procedure *continue_fn, gompi_fortran_procedure *restart_fn, MPI_Aint *extra_state, MPI_Fint *ierror)
{
    *ierror = gompi_fortran_checkpoint_add_callbacks(checkpoint_fn, continue_fn, restart_fn, *extra_state);
}

/* Info values, whose length the caller chooses and which stay untouched if the key is absent. */

ROUTINE(void, mpi_info_get, MPI_INFO_GET, MPI_Fint *info, char *key, MPI_Fint *valuelen, char *value,
        MPI_Fint *flag, MPI_Fint *ierror, fortran_length key_length, fortran_length value_length)
{
    char *c_key = gompi_fortran_read_string(key, key_length, STRIP_LEADING_BLANKS);
    char *c_value = gompi_fortran_allocate(*valuelen > 0 ? (size_t)*valuelen + 1 : 1, 1);
    *ierror = CALL(MPI_Info_get)(*info, c_key, *valuelen, c_value, flag);
    if (*ierror == MPI_SUCCESS && *flag)
        gompi_fortran_write_string(value, value_length, c_value);
    free(c_value);
    free(c_key);
}

/* C's buflen counts the terminator and Fortran's does not. In both, 0 asks only for the length. */
ROUTINE(void, mpi_info_get_string, MPI_INFO_GET_STRING, MPI_Fint *info, char *key, MPI_Fint *buflen, char *value,
        MPI_Fint *flag, MPI_Fint *ierror, fortran_length key_length, fortran_length value_length)
{
    int wants_value = *buflen > 0;
    int c_buflen = wants_value && *buflen < INT_MAX ? *buflen + 1 : *buflen;
    char *c_key = gompi_fortran_read_string(key, key_length, STRIP_LEADING_BLANKS);
    char *c_value = gompi_fortran_allocate(wants_value ? (size_t)c_buflen : 1, 1);
    *ierror = CALL(MPI_Info_get_string)(*info, c_key, &c_buflen, c_value, flag);
    if (*ierror == MPI_SUCCESS && *flag) {
        *buflen = c_buflen - 1;
        if (wants_value)
            gompi_fortran_write_string(value, value_length, c_value);
    }
    free(c_value);
    free(c_key);
}

/* pset_len counts as buflen does above. */
ROUTINE(void, mpi_session_get_nth_pset, MPI_SESSION_GET_NTH_PSET, MPI_Fint *session, MPI_Fint *info, MPI_Fint *n,
        MPI_Fint *pset_len, char *pset_name, MPI_Fint *ierror, fortran_length name_length)
{
    char c_name[MPI_MAX_PSET_NAME_LEN + 1] = "";
    int wants_name = *pset_len > 0;
    int c_len = *pset_len > MPI_MAX_PSET_NAME_LEN ? MPI_MAX_PSET_NAME_LEN + 1 : *pset_len + wants_name;
    *ierror = CALL(MPI_Session_get_nth_pset)(*session, *info, *n, &c_len, c_name);
    if (*ierror == MPI_SUCCESS) {
        *pset_len = c_len - 1;
        if (wants_name)
            gompi_fortran_write_string(pset_name, name_length, c_name);
    }
}

/* Spawning. Only the root's lists may be read, and a list of arguments ends at a blank one. */

#ifndef ARGUMENT_BLANKS
#define ARGUMENT_BLANKS STRIP_LEADING_BLANKS
#endif

ROUTINE(void, mpi_comm_spawn, MPI_COMM_SPAWN, char *command, char *argv, MPI_Fint *maxprocs, MPI_Fint *info,
        MPI_Fint *root, MPI_Fint *comm, MPI_Fint *intercomm, MPI_Fint *errcodes, MPI_Fint *ierror,
        fortran_length command_length, fortran_length argv_length)
{
    char *c_command = NULL, **c_argv = MPI_ARGV_NULL;
    int is_root = 0;
    gompi_fortran_is_root(*root, *comm, &is_root);
    if (is_root) {
        c_command = gompi_fortran_read_string(command, command_length, STRIP_LEADING_BLANKS);
        if (argv != &mpiprivc_.argv_null)
            c_argv = gompi_fortran_read_arguments(argv, argv_length, 1, ARGUMENT_BLANKS);
    }
    *ierror = CALL(MPI_Comm_spawn)(c_command, c_argv, *maxprocs, *info, *root, *comm, intercomm, c_errcodes(errcodes));
    gompi_fortran_free_arguments(c_argv);
    free(c_command);
}

/* argvs(i, j) is argument j of command i. */
ROUTINE(void, mpi_comm_spawn_multiple, MPI_COMM_SPAWN_MULTIPLE, MPI_Fint *count, char *commands, char *argvs,
        MPI_Fint *maxprocs, MPI_Fint *infos, MPI_Fint *root, MPI_Fint *comm, MPI_Fint *intercomm, MPI_Fint *errcodes,
        MPI_Fint *ierror, fortran_length command_length, fortran_length argv_length)
{
    int is_root = 0;
    gompi_fortran_is_root(*root, *comm, &is_root);
    size_t n = is_root && *count > 0 ? (size_t)*count : 0;
    char **c_commands = gompi_fortran_allocate(n + 1, sizeof *c_commands);
    char ***c_argvs = gompi_fortran_allocate(n + 1, sizeof *c_argvs);
    for (size_t i = 0; i < n; i++) {
        c_commands[i] = gompi_fortran_read_string(commands + i * command_length, command_length, STRIP_LEADING_BLANKS);
        if (argvs != &mpiprivc_.argvs_null)
            c_argvs[i] = gompi_fortran_read_arguments(argvs + i * argv_length, argv_length, n, ARGUMENT_BLANKS);
    }
    *ierror = CALL(MPI_Comm_spawn_multiple)(*count, c_commands, argvs == &mpiprivc_.argvs_null ? MPI_ARGVS_NULL : c_argvs,
                                            maxprocs, infos, *root, *comm, intercomm, c_errcodes(errcodes));
    for (size_t i = 0; i < n; i++)
        gompi_fortran_free_arguments(c_argvs[i]);
    free(c_argvs);
    gompi_fortran_free_arguments(c_commands);
}

/* The two subroutines without ierror. */

ROUTINE(void, mpi_pcontrol, MPI_PCONTROL, MPI_Fint *level)
{
    CALL(MPI_Pcontrol)(*level);
}

/* The call itself does the work: the compiler must assume that it changed buf. */
ROUTINE(void, mpi_f_sync_reg, MPI_F_SYNC_REG, UNUSED void *buf) {}
ROUTINE(void, mpi_f_sync_reg_fts, MPI_F_SYNC_REG_FTS, UNUSED void *buf) {}

/* Fortran 2018 fixes the first two members of a C descriptor for every compiler. */
struct descriptor_start {
    void *base_addr;
    size_t elem_len;
};

/* MPI_SIZEOF of the mpi module. mpif.h has none, since it would pass only an address. */
ROUTINE(void, mpi_sizeof_fts, MPI_SIZEOF_FTS, const struct descriptor_start *x, MPI_Fint *size, MPI_Fint *ierror)
{
    *size = x->elem_len <= INT_MAX ? (MPI_Fint)x->elem_len : MPI_UNDEFINED;
    *ierror = MPI_SUCCESS;
}
