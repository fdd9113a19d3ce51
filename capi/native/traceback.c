/* Go's own tracebacks and profiles get the C frames as module and offset, which `gompi symbols` turns into lines. */
#define _GNU_SOURCE
#include "traceback.h"

#include <stdatomic.h>

#include "modules.h"
#include "stack.h"

struct traceback {
    const struct gompi_crossing *context;
    const void *signal_context;
    uintptr_t *pcs, capacity;
};

struct symbol {
    uintptr_t pc;
    const char *file;
    uintptr_t line;
    const char *function;
    uintptr_t entry, more, data;
};

/* This runs in every crossing. There is nothing to release. */
void gompi_go_context(void *argument)
{
    const struct gompi_crossing **context = argument;
    if (*context == NULL)
        *context = gompi_crossing;
}

void gompi_go_traceback(void *argument)
{
    const struct traceback *t = argument;
    struct gompi_stack stack = {t->pcs, (int)t->capacity, 0};
    if (t->context != NULL)
        gompi_unwind_crossing(&stack, t->context);
    else if (t->signal_context != NULL)
        gompi_unwind_signal(&stack, t->signal_context);
    else
        gompi_unwind_here(&stack);
    int n = 0;
    for (; n < stack.count && !gompi_in_go(t->pcs[n]); n++)
        t->pcs[n]--; /* Go wants the calling instruction */
    if (n < stack.capacity)
        t->pcs[n] = 0;
}

void gompi_go_symbolizer(void *argument)
{
    /* Go copies the strings at once, so a few in turn serve all threads. */
    enum { SLOTS = 8 };
    static struct {
        struct gompi_module module;
        char name[NAME_MAX + 32];
    } slots[SLOTS];
    static atomic_uint turn;

    struct symbol *symbol = argument;
    if (symbol->pc == 0)
        return;
    __typeof__(slots[0]) *slot = &slots[turn++ % SLOTS];
    struct text name = TEXT_IN(slot->name);
    slot->module.end = 0; /* it may have been unloaded since */
    gompi_find_module(&slot->module, symbol->pc);
    gompi_put_frame(&name, &slot->module, symbol->pc);
    *symbol = (struct symbol){.pc = symbol->pc, .function = slot->name, .file = slot->module.path[0] != '\0' ? slot->module.path : NULL};
}
