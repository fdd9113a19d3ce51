/* Every call from C into Go, and from Go into the program, passes through here. */
#include "crossing.h"

#include <float.h>

#include "float_traps.h"
#include "functions.h"
#include "refusal.h"
#include "runtime.h"

/* Exported by capi/crossing.go. Addresses cross as integers, so Go's collector
 * never sees one. Returns nonzero if it has filled in the reaction. */
extern int gompi_enter_go(int function, uintptr_t words, uintptr_t reaction);

__thread volatile int gompi_inside __attribute__((tls_model("initial-exec")));
__thread const struct gompi_crossing *volatile gompi_crossing __attribute__((tls_model("initial-exec")));

/* The program's floating-point traps, while they are off for Go's sake. */
static __thread unsigned suspended_traps __attribute__((tls_model("initial-exec")));

static inline __attribute__((always_inline)) int enter_go(int function, const gompi_word *words, struct gompi_reaction *reaction)
{
    struct gompi_crossing crossing = {GOMPI_CALLER(), gompi_crossing};
    gompi_crossing = &crossing;
    int failed = gompi_enter_go(function, (uintptr_t)words, (uintptr_t)reaction);
    gompi_crossing = crossing.outer;
    return failed;
}

static bool reduces(int function)
{
    switch (function & ~1) { /* the low bit marks the large-count twin */
    case GOMPI_CALL_MPI_Allreduce:
    case GOMPI_CALL_MPI_Exscan:
    case GOMPI_CALL_MPI_Reduce:
    case GOMPI_CALL_MPI_Reduce_local:
    case GOMPI_CALL_MPI_Reduce_scatter:
    case GOMPI_CALL_MPI_Reduce_scatter_block:
    case GOMPI_CALL_MPI_Scan:
        return true;
    default:
        return false;
    }
}

static void raise_exceptions(unsigned exceptions)
{
    volatile double zero = 0, large = DBL_MAX, small = DBL_MIN;
    if (exceptions & GOMPI_INVALID)
        zero = zero / zero;
    if (exceptions & GOMPI_OVERFLOW)
        large = large * large;
    if (exceptions & GOMPI_UNDERFLOW)
        small = small * small;
}

/* The runtime's own arithmetic must not trap, so Go runs with traps off. What a
 * reduction raises is the program's, and is raised again on the way out. */
static int cross_without_traps(int function, const gompi_word *words, unsigned traps)
{
    struct gompi_reaction reaction;
    unsigned flags = gompi_float_flags();
    gompi_inside = 1;
    suspended_traps = traps;
    gompi_set_float_exceptions(0, 0);
    int failed = enter_go(function, words, &reaction);
    unsigned raised = reduces(function) ? gompi_float_flags() : 0;
    gompi_set_float_exceptions(traps, flags | (raised & ~traps));
    suspended_traps = 0;
    gompi_inside = 0;
    raise_exceptions(raised & traps);
    return failed ? gompi_react(&reaction) : 0;
}

static __attribute__((noinline, cold)) int cross_with_care(int function, const gompi_word *words)
{
    if (gompi_inside)
        return gompi_refuse(function, words);
    unsigned traps = gompi_float_traps();
    if (!gompi_admitted) {
        unsigned flags = gompi_float_flags();
        gompi_inside = 1;
        gompi_set_float_exceptions(0, flags);
        bool admitted = gompi_admit();
        gompi_set_float_exceptions(traps, flags);
        gompi_inside = 0;
        if (!admitted)
            return gompi_refuse(function, words);
    }
    return cross_without_traps(function, words, traps);
}

int gompi_cross(int function, const gompi_word *words)
{
    if (__builtin_expect(gompi_inside || !gompi_admitted || gompi_float_traps() != 0, 0))
        return cross_with_care(function, words);
    struct gompi_reaction reaction;
    gompi_inside = 1;
    int failed = enter_go(function, words, &reaction);
    gompi_inside = 0;
    return __builtin_expect(failed, 0) ? gompi_react(&reaction) : 0;
}

/* On the supported processors every integer or pointer argument takes one
 * register or stack word, and a function ignores the surplus ones. */
typedef int any_callback(gompi_word, gompi_word, gompi_word, gompi_word,
                         gompi_word, gompi_word, gompi_word, gompi_word);

/* The thread is wholly the program's during the call, so a longjmp out of it
 * leaves nothing to undo. */
int gompi_call_user(uintptr_t function, uintptr_t words)
{
    const gompi_word *w = (const gompi_word *)words;
    const struct gompi_crossing *crossing = gompi_crossing;
    unsigned traps = suspended_traps;
    if (traps != 0)
        gompi_set_float_exceptions(traps, gompi_float_flags());
    suspended_traps = 0;
    gompi_inside = 0;
    int result = ((any_callback *)function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
    gompi_crossing = crossing; /* a longjmp within the callback may have left another */
    gompi_inside = 1;
    suspended_traps = traps;
    if (traps != 0)
        gompi_set_float_exceptions(0, gompi_float_flags());
    return result;
}
