/* The compiler's unwinder follows the tables of C and Fortran code. Go's code has none, but keeps
 * frame pointers; where those end, the crossing's record leads on into its C caller. */
#define _GNU_SOURCE
#include "stack.h"

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include "runtime.h"

/* Calls _Unwind_Backtrace from a frame whose table names *from as its caller. It restores no other
 * register, since compilers find a frame by the stack pointer or the frame pointer. */
__attribute__((visibility("hidden"))) void gompi_unwind_from(_Unwind_Trace_Fn visit, void *walk, const struct gompi_caller *from);

_Static_assert(offsetof(struct gompi_caller, pc) == 8 && offsetof(struct gompi_caller, fp) == 16, "the tables below");

#if defined(__x86_64__)
enum { FRAME_POINTER = 6 };
#define UNWIND_FROM                                                         \
    "endbr64\n"                                                             \
    "push %rbx\n"                                                           \
    "mov %rdx, %rbx\n"                                                      \
    ".cfi_escape 0x0f, 3, 0x73, 0, 0x06\n" /* the frame ends at *rbx */     \
    ".cfi_escape 0x10, 16, 2, 0x73, 8\n"   /* rip is saved at rbx + 8 */    \
    ".cfi_escape 0x10, 6, 2, 0x73, 16\n"   /* rbp is saved at rbx + 16 */   \
    "call _Unwind_Backtrace\n"                                              \
    "pop %rbx\n"                                                            \
    "ret\n"
#elif defined(__aarch64__)
enum { FRAME_POINTER = 29 };
#define UNWIND_FROM                                                         \
    "stp x19, x30, [sp, #-16]!\n"                                           \
    "mov x19, x2\n"                                                         \
    ".cfi_escape 0x0f, 3, 0x83, 0, 0x06\n" /* the frame ends at *x19 */     \
    ".cfi_escape 0x10, 30, 2, 0x83, 8\n"   /* x30 is saved at x19 + 8 */    \
    ".cfi_escape 0x10, 29, 2, 0x83, 16\n"  /* x29 is saved at x19 + 16 */   \
    "bl _Unwind_Backtrace\n"                                                \
    "ldp x19, x30, [sp], #16\n"                                             \
    "ret\n"
#endif

__asm__(".pushsection .text\n"
        ".balign 16\n"
        ".globl gompi_unwind_from\n"
        ".hidden gompi_unwind_from\n"
        ".type gompi_unwind_from, %function\n"
        "gompi_unwind_from:\n"
        ".cfi_startproc\n" UNWIND_FROM ".cfi_endproc\n"
        ".size gompi_unwind_from, . - gompi_unwind_from\n"
        ".popsection\n");

struct walk {
    struct gompi_stack *stack;
    int skip;
    bool awaits_signal;     /* frames are skipped up to the one that a signal interrupted */
    struct gompi_caller go; /* the Go frame that ended the walk, if one did */
    bool interrupted;       /* whether it was stopped by a signal, and not in a call */
};

bool gompi_in_go(uintptr_t pc) { return gompi_runtime.text <= pc && pc < gompi_runtime.text_end; }

static bool add(struct gompi_stack *stack, uintptr_t pc)
{
    if (stack->count == stack->capacity)
        return false;
    stack->pcs[stack->count] = pc;
    stack->count++;
    return true;
}

/* The kernel reads the new mask before it finds fault with the request. */
static bool readable(uintptr_t address)
{
    return address != 0 && !(syscall(SYS_rt_sigprocmask, -1, address, NULL, 8) != 0 && errno == EFAULT);
}

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *argument)
{
    struct walk *walk = argument;
    int interrupted;
    uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);
    if (walk->skip > 0) {
        walk->skip--;
        return _URC_NO_REASON;
    }
    if (walk->awaits_signal && !interrupted)
        return _URC_NO_REASON;
    walk->awaits_signal = false;
    if (pc == 0)
        return _URC_END_OF_STACK;
    pc += interrupted; /* as if it were a return address */
    if (!gompi_in_go(pc))
        return add(walk->stack, pc) ? _URC_NO_REASON : _URC_END_OF_STACK;
    walk->go = (struct gompi_caller){_Unwind_GetCFA(context), pc, _Unwind_GetGR(context, FRAME_POINTER)};
    walk->interrupted = interrupted;
    return _URC_END_OF_STACK;
}

static struct walk walk_c(struct gompi_stack *stack, const struct gompi_caller *from)
{
    struct walk walk = {.stack = stack, .skip = 1};
    gompi_unwind_from(visit, &walk, from);
    return walk;
}

static void follow_frame_pointers(struct gompi_stack *stack, uintptr_t fp)
{
    while (fp % 8 == 0 && readable(fp) && readable(fp + 8)) {
        const uintptr_t *record = (const uintptr_t *)fp;
        if (!gompi_in_go(record[1]) || !add(stack, record[1]))
            break;
        fp = record[0];
    }
}

/* Goes on from a walk that has met Go, through the crossings from that one outwards. */
static void walk_on(struct walk walk, const struct gompi_crossing *crossing)
{
    while (walk.go.pc != 0 && add(walk.stack, walk.go.pc)) {
        follow_frame_pointers(walk.stack, walk.go.fp);
        /* A longjmp out of a callback leaves the record of a frame that is gone. */
        if (crossing == NULL || (!walk.interrupted && (uintptr_t)crossing < walk.go.sp))
            return;
        walk = walk_c(walk.stack, &crossing->caller);
        crossing = crossing->outer;
    }
}

void gompi_unwind_crossing(struct gompi_stack *stack, const struct gompi_crossing *crossing)
{
    if (crossing != NULL)
        walk_c(stack, &crossing->caller);
}

int gompi_call_stack(uintptr_t *pcs, int capacity)
{
    struct gompi_stack stack = {pcs, capacity, 0};
    gompi_unwind_crossing(&stack, gompi_crossing);
    return stack.count;
}

void gompi_unwind_call(struct gompi_stack *stack)
{
    const struct gompi_crossing *crossing = gompi_crossing;
    if (crossing != NULL)
        walk_on(walk_c(stack, &crossing->caller), crossing->outer);
}

void gompi_unwind_here(struct gompi_stack *stack)
{
    struct gompi_caller caller = GOMPI_CALLER();
    walk_on(walk_c(stack, &caller), gompi_crossing);
}

#if defined(__x86_64__)
static struct gompi_caller interrupted_at(const mcontext_t *m)
{
    return (struct gompi_caller){m->gregs[REG_RSP], m->gregs[REG_RIP] + 1, m->gregs[REG_RBP]};
}

/* The caller of a function that has made no frame. */
static struct gompi_caller caller_of_leaf(const mcontext_t *m)
{
    uintptr_t sp = m->gregs[REG_RSP];
    return (struct gompi_caller){sp + 8, readable(sp) ? *(const uintptr_t *)sp : 0, m->gregs[REG_RBP]};
}

/* The target of the direct call that returns to pc, or 0. */
static uintptr_t called_before(uintptr_t pc)
{
    int32_t distance;
    memcpy(&distance, (const void *)(pc - 4), sizeof distance);
    return *(const uint8_t *)(pc - 5) == 0xe8 ? pc + distance : 0;
}
#else
static struct gompi_caller interrupted_at(const mcontext_t *m) { return (struct gompi_caller){m->sp, m->pc + 1, m->regs[29]}; }

static struct gompi_caller caller_of_leaf(const mcontext_t *m) { return (struct gompi_caller){m->sp, m->regs[30], m->regs[29]}; }

static uintptr_t called_before(uintptr_t pc)
{
    uint32_t instruction = *(const uint32_t *)(pc - 4);
    return instruction >> 26 == 0x25 ? pc - 4 + ((int32_t)(instruction << 6) >> 4) : 0;
}
#endif

/* Routines such as Go's memmove make no frame, so the frame pointer skips their caller. */
static bool in_go_leaf(struct gompi_caller at, struct gompi_caller caller)
{
    enum { LONGEST_LEAF = 2048 };
    return gompi_in_go(at.pc) && gompi_in_go(caller.pc) && at.pc - called_before(caller.pc) < LONGEST_LEAF &&
           readable(at.fp + 8) && ((const uintptr_t *)at.fp)[1] != caller.pc;
}

void gompi_unwind_signal(struct gompi_stack *stack, const void *ucontext)
{
    const mcontext_t *machine = &((const ucontext_t *)ucontext)->uc_mcontext;
    struct gompi_caller at = interrupted_at(machine), caller = caller_of_leaf(machine);
    bool bad_jump = !readable((at.pc - 1) & ~(uintptr_t)7);
    if (bad_jump || in_go_leaf(at, caller)) {
        add(stack, at.pc);
        at = caller;
    }
    struct walk walk = {.stack = stack, .go = at, .interrupted = true};
    if (!gompi_in_go(at.pc)) {
        /* On arm64 only the kernel's own frame tells the unwinder where a leaf returns to. */
        walk = (struct walk){.stack = stack, .awaits_signal = true};
        if (bad_jump)
            walk = walk_c(stack, &at);
        else
            _Unwind_Backtrace(visit, &walk);
    }
    walk_on(walk, gompi_crossing);
}

bool gompi_overflowed(const void *ucontext, uintptr_t address)
{
    enum { RED_ZONE = 4096 };
    uintptr_t sp = interrupted_at(&((const ucontext_t *)ucontext)->uc_mcontext).sp;
    return (address < sp && sp - address <= RED_ZONE) || (address >= sp && !readable(sp));
}
