/* A rank that does what its first argument says. */
#define _GNU_SOURCE
#include <dirent.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

static int rank, size;

static void require(int condition, const char *what)
{
    if (!condition) {
        fprintf(stderr, "rank %d: not true: %s\n", rank, what);
        exit(1);
    }
}

/* Prints the rank, the size, the lowest rank on this host and the number of the program. */
static void describe(void)
{
    MPI_Comm host;
    int first, *program, found, sent[size], received[size];
    for (int i = 0; i < size; i++)
        sent[i] = rank * size + i;
    MPI_Alltoall(sent, 1, MPI_INT, received, 1, MPI_INT, MPI_COMM_WORLD);
    for (int i = 0; i < size; i++)
        require(received[i] == i * size + rank, "every rank's number arrives");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    MPI_Allreduce(&rank, &first, 1, MPI_INT, MPI_MIN, host);
    MPI_Comm_free(&host);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_APPNUM, &program, &found);
    printf("%d/%d with %d app %d\n", rank, size, first, found ? *program : -1);
}

static void check_signals(const struct sigaction *before)
{
    for (int number = 1; number <= SIGSYS; number++) {
        struct sigaction now;
        sigaction(number, NULL, &now);
        int for_backtraces = number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL ||
                             number == SIGABRT || number == SIGTRAP;
        require(now.sa_handler == before[number].sa_handler || (for_backtraces && before[number].sa_handler == SIG_DFL),
                "the handlers are the program's");
    }
    sigset_t own;
    sigprocmask(SIG_BLOCK, NULL, &own);
    require(!sigismember(&own, SIGUSR1), "the mask is the program's");
    DIR *threads = opendir("/proc/self/task");
    for (struct dirent *thread; (thread = readdir(threads));) {
        char line[300];
        unsigned long long blocked = 0;
        snprintf(line, sizeof line, "/proc/self/task/%s/status", thread->d_name);
        FILE *status = atoi(thread->d_name) > 0 && atoi(thread->d_name) != getpid() ? fopen(line, "r") : NULL;
        if (status == NULL)
            continue;
        while (fgets(line, sizeof line, status))
            sscanf(line, "SigBlk: %llx", &blocked);
        fclose(status);
        require(blocked >> (SIGUSR1 - 1) & blocked >> (SIGTERM - 1) & 1, "other threads block signals");
    }
    closedir(threads);
}

static void abort_in_handler(int number)
{
    (void)number;
    MPI_Abort(MPI_COMM_WORLD, 43);
}

int main(int argc, char **argv)
{
    const char *action = argc > 1 ? argv[1] : "describe";
    struct sigaction before[SIGSYS + 1];
    for (int number = 1; number <= SIGSYS; number++)
        sigaction(number, NULL, &before[number]);
    if (strcmp(action, "early") == 0)
        MPI_Barrier(MPI_COMM_WORLD);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    if (strcmp(action, "abort") == 0 || strcmp(action, "handler") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
        if (rank != size - 1)
            for (;;)
                pause(); /* outside MPI, so that only the launcher can end it */
        if (strcmp(action, "abort") == 0)
            MPI_Abort(MPI_COMM_WORLD, 42);
        signal(SIGALRM, abort_in_handler);
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100000}, NULL);
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    if (strcmp(action, "system") == 0) {
        require(system(argv[2]) == 0, "the command succeeds");
        MPI_Barrier(MPI_COMM_WORLD);
    } else {
        describe();
        check_signals(before);
    }
    return MPI_Finalize();
}
