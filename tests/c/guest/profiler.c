// A PMPI tool that wraps every function, and prints the calls that it saw as one
// line. The test writes functions.inc, with a WRAP for each exported name.
#include <stdio.h>
#include <string.h>

static char seen[8192] = "saw";

static void note(const char *name) {
    size_t used = strlen(seen);
    snprintf(seen + used, sizeof seen - used, " %s", name);
}

// Programs that call no MPI, such as a shell, may get it preloaded too.
__attribute__((destructor)) static void report(void) {
    if (strcmp(seen, "saw") != 0)
        puts(seen);
}

// Each argument takes one register or stack word, and a function ignores surplus ones.
#define WORDS(t) t a, t b, t c, t d, t e, t f, t g, t h, t i, t j, t k, t l, t m
#define WRAP(name)                 \
    long P##name(WORDS(long));     \
    long name(WORDS(long)) {       \
        note(#name);               \
        return P##name(WORDS());   \
    }

#include "functions.inc"
