// Ways to fail, chosen by the first argument.
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int *volatile nowhere;

__attribute__((noinline)) void crash(void) { *nowhere = 1; }

static void give_up(int number) { MPI_Abort(MPI_COMM_WORLD, number == SIGSEGV ? 9 : 1); }

// Leaves the unwinder a frame pointer that leads nowhere.
static void damage_stack(void) { *(void *volatile *)__builtin_frame_address(0) = (void *)0x1000; }

static void crash_on_damaged_stack(void) {
    damage_stack();
    crash();
}

static struct sigaction replaced;

static void pass_on(int number) { replaced.sa_handler(number); }

static void *crash_on_thread(void *unused) {
    crash();
    return unused;
}

static void fill_stderr(int *reader) {
    int ends[2];
    if (pipe2(ends, O_NONBLOCK) != 0)
        exit(2);
    while (write(ends[1], "12345678", 8) > 0)
        continue;
    fcntl(ends[1], F_SETFL, 0);
    dup2(ends[1], STDERR_FILENO);
    *reader = ends[0];
}

// Returns once another thread has printed the first line of its report.
static void await_report(void) {
    int ends[2];
    char first;
    pthread_t thread;
    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0 || pthread_create(&thread, NULL, crash_on_thread, NULL) != 0 ||
        read(ends[0], &first, 1) != 1)
        _exit(2);
}

// The runtime cannot go on without memory, and prints a traceback of its own.
static void exhaust_go(void) {
    enum { BLOCKS = 1 << 24 };
    int *zeros = calloc(BLOCKS, sizeof *zeros);
    MPI_Datatype type;
    setrlimit(RLIMIT_DATA, &(struct rlimit){1, 1});
    MPI_Type_indexed(BLOCKS, zeros, zeros, MPI_INT, &type);
}

int main(int argc, char **argv) {
    int rank, size, reader;
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Barrier(MPI_COMM_WORLD);
#define WAY(name) if (strcmp(argv[1], name) == 0)
    WAY("crash") crash();
    WAY("abort") MPI_Abort(MPI_COMM_WORLD, 5);
    WAY("fatal") MPI_Send(&rank, 1, MPI_INT, size + rank, 0, MPI_COMM_WORLD);
    WAY("last") if (rank == size - 1) crash();
    WAY("killed") if (rank == 1) raise(SIGKILL);
    WAY("killed") MPI_Recv(&rank, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    WAY("damaged") crash_on_damaged_stack();
    WAY("damaged-handled") signal(SIGSEGV, give_up), crash_on_damaged_stack();
    WAY("passed-on") sigaction(SIGSEGV, &(struct sigaction){.sa_handler = pass_on}, &replaced), crash();
    WAY("unread") fill_stderr(&reader), crash();
    WAY("exit-meanwhile") await_report(), exit(0);
    WAY("go") exhaust_go();
    MPI_Finalize();
    return 0;
}
