/* An audit library for the dynamic loader (see rtld-audit(7)) that answers every
 * search for one of MPICH's libraries with libgompi.so, and for the standard ABI's
 * library with gompi's.
 *
 * Every process of a job loads it, whether it uses MPI or not. So it links
 * nothing, not even libc, of which the loader would start a second copy. */
#define _GNU_SOURCE
#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#include "openmpi.h"
#include "text.h"

#define AUDIT_NAME "libgompi-audit.so"
#define GOMPI_NAME "libgompi.so"
#define STANDARD_NAME "libmpi_abi.so.1"

/* MPICH's C and Fortran libraries, upstream's and Debian's. Its C++ library
 * stays in place and runs on ours. A bare libmpi.so may be any MPI's. */
static const char mpich_names[][24] = {
    "libmpi.so.12",
    "libmpifort.so.12",
    "libmpich.so.12",
    "libmpichfort.so.12",
};

/* What stands in for them. A bare name leaves the search to the loader. */
static char gompi_path[4096] = GOMPI_NAME;

/* Sets gompi_path to the text from folder to end followed by file, if it fits. */
static void set_gompi_path(const char *folder, const char *end, const char *file)
{
    if ((size_t)(end - folder) + (size_t)(end_of(file, 0) - file) >= sizeof gompi_path)
        return;
    char *out = gompi_path;
    while (folder < end)
        *out++ = *folder++;
    while (*file)
        *out++ = *file++;
    *out = 0;
}

/* Without libc there is no dladdr, but LD_AUDIT says where this library is, and
 * glibc hands constructors the environment before the program can change it. */
__attribute__((constructor)) static void find_gompi(int argc, char **argv, char **environment)
{
    (void)argc;
    (void)argv;
    for (; *environment; environment++) {
        const char *entry = after(*environment, "LD_AUDIT=");
        while (entry) {
            const char *end = end_of(entry, ':');
            const char *name = base_name(entry, end);
            if (name != entry && after(name, AUDIT_NAME) == end) {
                set_gompi_path(entry, name, "../" GOMPI_NAME);
                return;
            }
            entry = *end ? end + 1 : NULL;
        }
    }
}

/* Also true of a path to the library, or to the file behind it (libmpi.so.12.6.2). */
static bool names(const char *path, const char *library)
{
    const char *rest = after(base_name(path, end_of(path, 0)), library);
    return rest && (*rest == 0 || *rest == '.');
}

static bool is_mpich(const char *path)
{
    for (size_t i = 0; i < sizeof mpich_names / sizeof *mpich_names; i++)
        if (names(path, mpich_names[i]))
            return true;
    return false;
}

/* gompi's library of the standard ABI lies beside libgompi.so. */
static char *standard_path(void)
{
    static char path[sizeof gompi_path + sizeof STANDARD_NAME];
    const char *end = base_name(gompi_path, end_of(gompi_path, 0));
    char *out = path;
    for (const char *in = gompi_path; in < end;)
        *out++ = *in++;
    for (const char *in = STANDARD_NAME; *in;)
        *out++ = *in++;
    *out = 0;
    return path;
}

EXPORT unsigned int la_version(unsigned int offered)
{
    return offered < LAV_CURRENT ? offered : LAV_CURRENT;
}

EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int stage)
{
    (void)cookie;
    if (stage == LA_SER_ORIG && names(name, STANDARD_NAME))
        return standard_path();
    if (stage == LA_SER_ORIG)
        refuse_openmpi_search(name);
    return stage == LA_SER_ORIG && is_mpich(name) ? gompi_path : (char *)name;
}

/* A program may bring its own gompi and also a library built against MPICH.
 * Both must then use that gompi: a process has room for one MPI. */
EXPORT unsigned int la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)cookie;
    refuse_openmpi_object(object);
    const char *end = end_of(object->l_name, 0);
    if (space == LM_ID_BASE && after(base_name(object->l_name, end), GOMPI_NAME) == end)
        set_gompi_path(object->l_name, end, "");
    return 0; /* no symbol is audited, so calls run at full speed */
}
