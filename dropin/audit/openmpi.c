/* Open MPI has another binary interface, and knows no PMI-1. Under our mpiexec
 * each of its processes would take itself for a job of one rank, and the job
 * would seem to succeed. So it is stopped when it loads. */
#define _GNU_SOURCE
#include "openmpi.h"

#include <stdbool.h>
#include <sys/socket.h>
#include <sys/syscall.h>

#include "text.h"

/* Of Open MPI 2, and of 3 and later. */
static const char sonames[][16] = {"libmpi.so.20", "libmpi.so.40"};

static bool allowed;
static bool started;
static const char *program = "this program";
static long mpiexec = -1; /* the PMI socket, if gompi's mpiexec is at its other end */

/* The arguments beyond the fourth are zero. */
static long system_call(long number, long a, long b, long c, long d)
{
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = 0, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d, x4 __asm__("x4") = 0, x5 __asm__("x5") = 0;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#else
#error "gompi runs on x86-64 and arm64"
#endif
}

/* Returns -1 unless the text is a number that could be a descriptor. */
static long descriptor(const char *text)
{
    long number = *text ? 0 : -1;
    for (; *text; text++) {
        if (*text < '0' || *text > '9' || number > 1 << 24)
            return -1;
        number = number * 10 + (*text - '0');
    }
    return number;
}

__attribute__((constructor)) static void note_surroundings(int argc, char **argv, char **environment)
{
    if (argc > 0)
        program = argv[0];
    const char *socket = "";
    bool ours = false;
    for (; *environment; environment++) {
        const char *entry = *environment;
        /* A launcher that Open MPI knows has started the process, since ours
         * removes these variables. Or else ldd only lists its libraries. */
        if (after(entry, "PMIX_RANK=") || after(entry, "OMPI_COMM_WORLD_RANK=") || after(entry, "LD_TRACE_LOADED_OBJECTS="))
            allowed = true;
        else if (after(entry, "MPIEXEC_LIFELINE_FD="))
            ours = true;
        else if (after(entry, "PMI_FD="))
            socket = after(entry, "PMI_FD=");
    }
    if (ours)
        mpiexec = descriptor(socket);
}

/* A line is written in one piece, so that those of several processes do not mix. */
struct line {
    char text[512];
    long length;
};

static void add(struct line *line, const char *text)
{
    for (int i = 0; text[i] && i < 256 && line->length < (long)sizeof line->text; i++)
        line->text[line->length++] = text[i];
}

/* mpiexec says it once for the whole job. */
static bool tell_mpiexec(const char *soname)
{
    struct line line;
    line.length = 0;
    add(&line, "cmd=needs_openmpi library=");
    add(&line, soname);
    add(&line, "\n");
    return system_call(SYS_sendto, mpiexec, (long)line.text, line.length, MSG_NOSIGNAL) == line.length;
}

static void tell_user(const char *soname)
{
    struct line line;
    line.length = 0;
    add(&line, "gompi: ");
    add(&line, program);
    add(&line, " was built against Open MPI (");
    add(&line, soname);
    add(&line, "), which gompi cannot stand in for; rebuild it with gompi's mpicc or mpifort, or start it with Open MPI's mpirun\n");
    system_call(SYS_write, 2, (long)line.text, line.length, 0);
}

static void refuse_if_openmpi(const char *name)
{
    for (size_t i = 0; !allowed && i < sizeof sonames / sizeof *sonames; i++) {
        const char *rest = after(name, sonames[i]);
        if (!rest || *rest)
            continue;
        if (!tell_mpiexec(sonames[i]))
            tell_user(sonames[i]);
        system_call(SYS_exit_group, 1, 0, 0, 0);
    }
}

/* This catches the program on a host that has no Open MPI. Once main runs, a
 * search may be a dlopen that tries several MPIs and can do without this one. */
void refuse_openmpi_search(const char *name)
{
    if (!started)
        refuse_if_openmpi(name);
}

EXPORT void la_preinit(uintptr_t *cookie)
{
    (void)cookie;
    started = true;
}

/* A file named libmpi.so may be any MPI's, so its soname decides. */
void refuse_openmpi_object(const struct link_map *object)
{
    if (!object->l_ld || !after(base_name(object->l_name, end_of(object->l_name, 0)), "libmpi.so"))
        return;
    ElfW(Addr) strings = 0, soname = 0;
    for (const ElfW(Dyn) *entry = object->l_ld; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_STRTAB)
            strings = entry->d_un.d_ptr;
        else if (entry->d_tag == DT_SONAME)
            soname = entry->d_un.d_val;
    }
    if (!strings || !soname)
        return;
    if (strings < object->l_addr) /* the loader relocates only a section that it can write */
        strings += object->l_addr;
    refuse_if_openmpi((const char *)(strings + soname));
}
