/* Loads libgompi.so. It is opened privately instead of linked, because its MPI_
 * symbols have MPICH's ABI, and no program of the standard one may find them. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "translate.h"

#define ENGINE "libgompi.so"

struct native_functions native;
int *native_unweighted, *native_weights_empty;

void give_up(const char *format, ...)
{
    char reason[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    fprintf(stderr, "gompi: %s\n", reason);
    _Exit(1);
}

/* Both ABIs use the same names, so the loader would bind all callers to whichever library came first. */
static void refuse_other_abi(void)
{
    void *other = dlsym(RTLD_DEFAULT, "MPIR_Dup_fn");
    Dl_info where;
    if (other != NULL && dladdr(other, &where))
        give_up("the program loads both libmpi_abi.so.1 and %s, which has MPICH's ABI; "
                "build all of its parts with mpicc_abi, or all with mpicc", where.dli_fname);
    dlerror(); /* the failure is not the program's to find */
}

/* The engine lies beside this library's own file, wherever the links to that are. */
static void *open_engine(void)
{
    char path[PATH_MAX + sizeof ENGINE];
    Dl_info self;
    if (!dladdr(&native, &self) || realpath(self.dli_fname, path) == NULL)
        give_up("libmpi_abi.so.1 cannot tell where it is installed: %s", strerror(errno));
    strcpy(strrchr(path, '/') + 1, ENGINE);
    void *engine = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (engine == NULL)
        give_up("libmpi_abi.so.1 needs " ENGINE " in its own folder: %s", dlerror());
    return engine;
}

static void *find(void *engine, const char *symbol)
{
    void *address = dlsym(engine, symbol);
    if (address == NULL)
        give_up("libmpi_abi.so.1 and " ENGINE " come from different versions; install gompi again (%s)", dlerror());
    return address;
}

__attribute__((constructor)) static void load(void)
{
    refuse_other_abi();
    void *engine = open_engine();
    char *field = (char *)&native;
    for (const char *symbol = native_symbols; *symbol != '\0'; symbol += strlen(symbol) + 1, field += sizeof(void *))
        memcpy(field, &(void *){find(engine, symbol)}, sizeof(void *));
    native_unweighted = *(int **)find(engine, "MPI_UNWEIGHTED");
    native_weights_empty = *(int **)find(engine, "MPI_WEIGHTS_EMPTY");
    *(int *)find(engine, "MPII_standard_abi") = 1;
}
