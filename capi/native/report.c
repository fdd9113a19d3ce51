#define _GNU_SOURCE
#include "report.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "modules.h"
#include "resolver.h"
#include "runtime.h"
#include "stack.h"

enum {
    MAX_FRAMES = 256,
    MAX_BARE_LINES = 32,
    /* The first ranks always give their reason. The others give them a head start, so that
     * a failure of all ranks brings one backtrace, and not one from each host. */
    FIRST_RANKS = 8,
    HEAD_START_MS = 300,
    STEP_MS = 10
};

static struct {
    const char *resolver, *prefix, *job;
    int rank, timeout_ms;
} settings;
static atomic_bool enabled;

/* A process reports once, and may have neither heap nor stack to spare by then. */
static uintptr_t pcs[MAX_FRAMES];
static struct gompi_stack stack;
static struct gompi_module module;
static char request[64 << 10], reply[GOMPI_REPLY_BYTES], output[32 << 10];

void gompi_enable_reports(const char *resolver, const char *prefix, const char *job, int rank, int timeout_ms)
{
    if (enabled)
        return;
    settings = (__typeof__(settings)){resolver, prefix, job, rank, timeout_ms};
    enabled = true;
}

int gompi_report_milliseconds(void) { return HEAD_START_MS + settings.timeout_ms; }

static sigjmp_buf escape;
static long unwinding_thread;

/* Another thread's fault comes again, once its own handler is back. */
static void on_damaged_stack(int number)
{
    (void)number;
    if (syscall(SYS_gettid) == unwinding_thread)
        siglongjmp(escape, 1);
}

/* A damaged stack leads the unwinder astray, which must not change how the process ends. */
static void collect(enum gompi_origin origin, const void *ucontext)
{
    static struct sigaction guard = {.sa_handler = on_damaged_stack}, segv, bus;
    static sigset_t faults, before;
    stack = (struct gompi_stack){pcs, MAX_FRAMES, 0};
    unwinding_thread = syscall(SYS_gettid);
    sigaddset(&faults, SIGSEGV);
    sigaddset(&faults, SIGBUS);
    __real_sigaction(SIGSEGV, &guard, &segv);
    __real_sigaction(SIGBUS, &guard, &bus);
    pthread_sigmask(SIG_UNBLOCK, &faults, &before);
    if (sigsetjmp(escape, 0) == 0) {
        if (origin == GOMPI_FROM_CALL)
            gompi_unwind_call(&stack);
        else if (origin == GOMPI_FROM_HERE)
            gompi_unwind_here(&stack);
        else
            gompi_unwind_signal(&stack, ucontext);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    __real_sigaction(SIGBUS, &bus, NULL);
    __real_sigaction(SIGSEGV, &segv, NULL);
}

/* Finds the module of a frame, and returns the address of its instruction. */
static uintptr_t locate(int frame)
{
    gompi_find_module(&module, pcs[frame] - 1);
    return pcs[frame] - 1;
}

static bool in_library(void) { return module.start <= (uintptr_t)in_library && (uintptr_t)in_library < module.end; }

static uint64_t mix(uint64_t hash, const char *text)
{
    while (*text != '\0')
        hash = (hash ^ (unsigned char)*text++) * 0x100000001b3;
    return hash;
}

/* Writes the resolver's request. Returns a hash that is the same for ranks that fail alike. */
static uint64_t encode(struct text *text, int code)
{
    uint64_t hash = mix((uint64_t)getuid() << 32 | (unsigned)code, settings.job);
    for (int i = 0; i < stack.count && text->length + 3 * PATH_MAX + 32 < text->room; i++) {
        const char *frame = text->bytes + text->length;
        uintptr_t address = locate(i);
        gompi_encode_frame(text, &module, address);
        put(text, " ");
        if (module.path[0] != '\0' && !in_library())
            hash = mix(hash, frame);
    }
    put(text, "\n");
    return hash;
}

static void print(const char *bytes, size_t length)
{
    for (ssize_t n; length > 0; bytes += n, length -= (size_t)n)
        if ((n = TEMP_FAILURE_RETRY(write(STDERR_FILENO, bytes, length))) < 0)
            return;
}

static void print_reason(const char *reason)
{
    struct text text = TEXT_IN(output);
    put(&text, settings.prefix);
    put(&text, reason);
    text.bytes[text.length++] = '\n'; /* in the place of the zero, for which there is always room */
    print(text.bytes, text.length);
}

static void put_bare_frames(struct text *text, bool crashed)
{
    for (int i = 0, lines = 0; i < stack.count && lines < MAX_BARE_LINES; i++) {
        uintptr_t address = locate(i);
        if ((in_library() && !(crashed && i == 0)) || (i > 0 && pcs[i] == pcs[i - 1]))
            continue;
        put(text, settings.prefix);
        put(text, "  at ");
        gompi_put_frame(text, &module, address);
        put(text, "\n");
        lines++;
    }
}

static void print_backtrace(struct text frames, bool crashed, long deadline)
{
    size_t length = gompi_resolve(settings.resolver, crashed ? "--crash" : NULL, frames.bytes, frames.length, reply,
                                  sizeof reply, (int)(deadline - gompi_milliseconds()));
    struct text text = TEXT_IN(output);
    for (size_t i = 0; i < length; i++) {
        if (i == 0 || reply[i - 1] == '\n') {
            put(&text, settings.prefix);
            put(&text, "  ");
        }
        put_byte(&text, reply[i]);
    }
    if (length == 0)
        put_bare_frames(&text, crashed);
    print(text.bytes, text.length);
}

/* Ranks that fail alike meet at a byte of /dev/null, which every process of a host can lock and which
 * leaves nothing behind. A write lock means "I am reporting", a read lock "it has been reported".
 * Where there are no such locks, everybody gets one. */
static bool lock(int meeting, short kind, off_t byte)
{
    struct flock range = {.l_type = kind, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(meeting, F_OFD_SETLK, &range) == 0 || (errno != EAGAIN && errno != EACCES);
}

/* Returns false if the time is up, or the launcher is ending the job. */
static bool wait_a_step(long deadline)
{
    sigset_t pending;
    poll(NULL, 0, STEP_MS);
    sigpending(&pending);
    return gompi_milliseconds() < deadline && !sigismember(&pending, SIGTERM);
}

static bool taken(int meeting, off_t byte)
{
    struct flock range = {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
    return fcntl(meeting, F_OFD_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

/* Nobody takes the byte before its turn. The others wait for the one that has it,
 * since their end would make the launcher kill that one. */
static bool elected(int meeting, off_t byte, long turn, long deadline)
{
    while (gompi_milliseconds() < turn && !taken(meeting, byte))
        if (!wait_a_step(deadline))
            return false;
    if (gompi_milliseconds() >= turn && lock(meeting, F_WRLCK, byte))
        return true;
    while (!lock(meeting, F_RDLCK, byte) && wait_a_step(deadline))
        continue;
    return false;
}

static void report(const char *reason, int code, enum gompi_origin origin, const void *ucontext)
{
    bool first = settings.rank < FIRST_RANKS;
    long start = gompi_milliseconds(), turn = first ? start : start + HEAD_START_MS, deadline = turn + settings.timeout_ms;
    if (first)
        print_reason(reason);
    collect(origin, ucontext);
    struct text frames = TEXT_IN(request);
    off_t reason_byte = (off_t)(encode(&frames, code) >> 3) * 2, trace_byte = reason_byte + 1;

    int meeting = open("/dev/null", O_RDWR | O_CLOEXEC); /* it stays open, and locked, to the end */
    bool speaks = lock(meeting, F_WRLCK, reason_byte);
    lock(meeting, F_RDLCK, reason_byte);
    if (!first && speaks)
        print_reason(reason);
    if (!elected(meeting, trace_byte, turn, deadline))
        return;
    if (!first && !speaks)
        print_reason(reason);
    print_backtrace(frames, origin == GOMPI_FROM_SIGNAL, deadline);
    lock(meeting, F_RDLCK, trace_byte);
}

bool gompi_report(const char *reason, int code, enum gompi_origin origin, const void *ucontext)
{
    static atomic_flag begun = ATOMIC_FLAG_INIT;
    if (!enabled || gompi_forked() || atomic_flag_test_and_set(&begun))
        return false;
    /* Another rank's failure brings SIGTERM, and then a second's grace. A crash has its signals blocked already. */
    sigset_t held, before;
    sigemptyset(&held);
    sigaddset(&held, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &held, &before);
    report(reason, code, origin, ucontext);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return true;
}
