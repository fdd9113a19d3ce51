/* Every call from C into Go, and from Go into the program, passes through here. */
#include "crossing.h"

/* Exported by capi/crossing.go. Addresses cross as integers, so Go's collector
 * never sees one. Returns nonzero if it has filled in the reaction. */
extern int gompi_enter_go(int function, uintptr_t words, uintptr_t reaction);

__thread volatile int gompi_inside __attribute__((tls_model("initial-exec")));

int gompi_cross(int function, const gompi_word *words)
{
    struct gompi_reaction reaction;
    if (__builtin_expect(gompi_enter_go(function, (uintptr_t)words, (uintptr_t)&reaction), 0))
        return gompi_react(&reaction);
    return 0;
}

/* On the supported processors every integer or pointer argument takes one
 * register or stack word, and a function ignores the surplus ones. */
typedef int any_callback(gompi_word, gompi_word, gompi_word, gompi_word,
                         gompi_word, gompi_word, gompi_word, gompi_word);

int gompi_call_user(uintptr_t function, uintptr_t words)
{
    const gompi_word *w = (const gompi_word *)words;
    return ((any_callback *)function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]);
}
