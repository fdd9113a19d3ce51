/* An audit library for the dynamic loader (see rtld-audit(7)) that answers every
 * search for one of MPICH's libraries with libgompi.so.
 *
 * Every process of a job loads it, whether it uses MPI or not. So it links
 * nothing, not even libc, of which the loader would start a second copy. */
#define _GNU_SOURCE
#include <link.h>
#include <stdbool.h>
#include <stddef.h>

#define EXPORT __attribute__((visibility("default")))

#define AUDIT_NAME "libgompi-audit.so"
#define GOMPI_NAME "libgompi.so"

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

/* Returns what follows start in text, or NULL if text starts otherwise. */
static const char *after(const char *text, const char *start)
{
    for (; *start; start++, text++)
        if (*text != *start)
            return NULL;
    return text;
}

/* Returns where text ends: at the separator, or at its terminating zero. */
static const char *end_of(const char *text, char separator)
{
    while (*text && *text != separator)
        text++;
    return text;
}

static const char *base_name(const char *path, const char *end)
{
    while (end > path && end[-1] != '/')
        end--;
    return end;
}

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
static bool is_mpich(const char *path)
{
    const char *name = base_name(path, end_of(path, 0));
    for (size_t i = 0; i < sizeof mpich_names / sizeof *mpich_names; i++) {
        const char *rest = after(name, mpich_names[i]);
        if (rest && (*rest == 0 || *rest == '.'))
            return true;
    }
    return false;
}

EXPORT unsigned int la_version(unsigned int offered)
{
    return offered < LAV_CURRENT ? offered : LAV_CURRENT;
}

EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int stage)
{
    (void)cookie;
    return stage == LA_SER_ORIG && is_mpich(name) ? gompi_path : (char *)name;
}

/* A program may bring its own gompi and also a library built against MPICH.
 * Both must then use that gompi: a process has room for one MPI. */
EXPORT unsigned int la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie)
{
    (void)cookie;
    const char *end = end_of(object->l_name, 0);
    if (space == LM_ID_BASE && after(base_name(object->l_name, end), GOMPI_NAME) == end)
        set_gompi_path(object->l_name, end, "");
    return 0; /* no symbol is audited, so calls run at full speed */
}
