/* Everything here is safe in a signal handler. */
#include "refusal.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "functions.h"
#include "mpi.h"
#include "report.h"
#include "runtime.h"

static atomic_int world_rank = -1, launcher = -1;
static atomic_bool initialized, finalized;

void gompi_note_joined(int rank, int descriptor)
{
    world_rank = rank;
    launcher = descriptor;
}

void gompi_note_leaving(void)
{
    launcher = -1;
}

void gompi_note_world(bool is_initialized, bool is_finalized)
{
    initialized = is_initialized;
    finalized = is_finalized;
}

struct line {
    char text[256];
    size_t length;
};

static void add_text(struct line *line, const char *text)
{
    while (*text != '\0' && line->length < sizeof line->text)
        line->text[line->length++] = *text++;
}

static void add_number(struct line *line, long number)
{
    if (number < 0) {
        add_text(line, "-");
        number = -number;
    }
    if (number >= 10)
        add_number(line, number / 10);
    add_text(line, (char[]){(char)('0' + number % 10), '\0'});
}

static struct line begin_message(void)
{
    struct line line = {.length = 0};
    add_text(&line, "gompi: ");
    if (world_rank >= 0) {
        add_text(&line, "rank ");
        add_number(&line, world_rank);
        add_text(&line, ": ");
    }
    return line;
}

static void print(struct line *line)
{
    add_text(line, "\n");
    while (write(STDERR_FILENO, line->text, line->length) < 0 && errno == EINTR)
        continue;
}

static bool unread_in_pipe(int descriptor)
{
    struct stat file;
    int bytes;
    return fstat(descriptor, &file) == 0 && S_ISFIFO(file.st_mode) && ioctl(descriptor, FIONREAD, &bytes) == 0 && bytes > 0;
}

/* Under PMIx the request goes to a thread of this process, which needs time to pass it on. */
static void await_relay(int descriptor)
{
    int kind;
    if (getsockopt(descriptor, SOL_SOCKET, SO_TYPE, &kind, &(socklen_t){sizeof kind}) != 0 || kind != SOCK_SEQPACKET)
        return;
    for (int ms = 0; ms < 2000 && poll(&(struct pollfd){.fd = descriptor, .events = POLLIN}, 1, 10) <= 0; ms += 10)
        continue;
}

/* The counterpart of bind.abort. A forked child is no rank, and ends only itself. */
static _Noreturn void abort_job(int code)
{
    struct line line = begin_message();
    const char *reason = line.text + line.length; /* the rest of the text is zeros */
    add_text(&line, gompi_forked() ? "a forked child called MPI_Abort with code " : "called MPI_Abort with code ");
    add_number(&line, code);
    if (!gompi_report(reason, code, GOMPI_FROM_HERE, NULL))
        print(&line);
    if (launcher >= 0 && !gompi_forked()) {
        for (int ms = 0; ms < 200 && (unread_in_pipe(STDOUT_FILENO) || unread_in_pipe(STDERR_FILENO)); ms++)
            poll(NULL, 0, 1);
        line.length = 0;
        add_text(&line, "cmd=abort exitcode=");
        add_number(&line, code);
        add_text(&line, "\n");
        send(launcher, line.text, line.length, MSG_NOSIGNAL);
        await_relay(launcher);
    }
    _exit(code);
}

/* No error handler can run, and few programs look at a call's result. */
static void explain_once(void)
{
    static atomic_flag explained = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&explained))
        return;
    int saved = errno;
    struct line line = begin_message();
    add_text(&line, gompi_forked() ? "MPI calls fail in a forked child; fork before the first MPI call, or exec"
                                   : "MPI calls other than MPI_Abort fail in a signal handler that has interrupted MPI; "
                                     "set a flag there, and make the call later");
    print(&line);
    errno = saved;
}

static int answer(gompi_word flag, bool value)
{
    if (flag == 0)
        return MPI_ERR_ARG;
    *(int *)flag = value;
    return MPI_SUCCESS;
}

int gompi_refuse(int function, const gompi_word *words)
{
    switch (function) {
    case GOMPI_CALL_MPI_Abort:
        abort_job((int)words[1]);
    /* Handlers ask these before they abort, and exit hooks before they finalize. */
    case GOMPI_CALL_MPI_Initialized:
        return answer(words[0], initialized);
    case GOMPI_CALL_MPI_Finalized:
        return answer(words[0], finalized);
    default:
        explain_once();
        return MPI_ERR_OTHER;
    }
}
