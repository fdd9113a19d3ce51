// Each step sends messages round a ring on three communicators, and the next receives them, so
// some are in flight at every safe point. The result depends on every byte and on their order.
// Arguments are NAME=NUMBER:
//
//   steps, bytes, longest   the number of steps, and the sizes of the region and of the longest message
//   every=N      take a checkpoint after every Nth step
//   wait=N       after step N, print "waiting" and call MPIX_Checkpoint_if_due until it takes one
//   hang=N       after step N, print "waiting" and reach no safe point again
//   die=N        the last rank is killed after step N, unless the job has been restored
//   strike=N     the same, but once the checkpoint after step N has begun
//   alarm=1      once this try has made a step, a rank is killed at a random moment of the next
//   limit=N      after step N, the last rank may write only short files
//   handler=1    the program takes SIGTERM itself
//   returns=1    errors return
//   wild=1       a region is unmapped before the first checkpoint
//   spawn=1      the job is connected to a child at first
#define _GNU_SOURCE
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <unistd.h>

enum { COMMS = 3, MESSAGES = 5 };

static char **arguments;
static int rank, size, step, longest;
static uint64_t sum;
static MPI_Comm comms[COMMS];
static MPI_Request sends[COMMS * MESSAGES];
static unsigned char *outgoing, *incoming;

static int option(const char *name, int otherwise) {
    size_t n = strlen(name);
    for (char **a = arguments; *a; a++)
        if (strncmp(*a, name, n) == 0 && (*a)[n] == '=')
            return atoi(*a + n + 1);
    return otherwise;
}

static void absorb(const unsigned char *data, int n) {
    for (int i = 0; i < n; i++)
        sum = sum * 1099511628211u + data[i] + 1;
}

static void send_all(void) {
    const int lengths[MESSAGES] = {longest, 0, 24, longest / 100, longest / 10};
    for (int i = 0; i < longest; i++)
        outgoing[i] = (sum >> i % 57) + i;
    for (int c = 0; c < COMMS; c++)
        for (int m = 0, me; m < MESSAGES; m++) {
            MPI_Comm_rank(comms[c], &me);
            MPI_Isend(outgoing, lengths[m], MPI_BYTE, (me + 1) % size, 100 * step + 10 * c + m, comms[c], &sends[c * MESSAGES + m]);
        }
}

static void receive_all(void) {
    for (int i = 0; i < COMMS * MESSAGES; i++) {
        MPI_Status status;
        int n;
        MPI_Recv(incoming, longest, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i % COMMS], &status);
        MPI_Get_count(&status, MPI_BYTE, &n);
        sum = 31 * sum + status.MPI_TAG + 7 * status.MPI_SOURCE;
        absorb(incoming, n);
    }
    MPI_Waitall(COMMS * MESSAGES, sends, MPI_STATUSES_IGNORE);
}

static void report(const char *what, int code) {
    char text[MPI_MAX_ERROR_STRING];
    int n, class;
    MPI_Error_string(code, text, &n);
    MPI_Error_class(code, &class);
    if (code != MPI_SUCCESS)
        printf("rank %d: %s failed%s: %s\n", rank, what, class == MPI_ERR_NO_SPACE ? " for lack of space" : "", text);
}

static void say_waiting(void) {
    MPI_Barrier(MPI_COMM_WORLD);
    printf("rank %d has pid %d and parent %d\n", rank, getpid(), getppid());
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("waiting\n");
}

static void own_handler(int number) { _exit(number + 40); }

// The step is the seed, and the machine's speed the scale.
static void arm_alarm(double step_time) {
    srand(step);
    long delay = 1 + 1e6 * step_time * rand() / RAND_MAX;
    if (rand() % size == rank)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {delay / 1000000, delay % 1000000}}, NULL);
}

static void die_with_the_next_folder(void) {
    int folder = open(getenv("GOMPI_CHECKPOINT_DIR"), O_RDONLY);
    if (fcntl(folder, F_SETSIG, SIGKILL) != 0 || fcntl(folder, F_NOTIFY, DN_CREATE) != 0)
        exit(77);
}

static void safe_point(int restored) {
    int last = rank == size - 1;
    if (last && !restored && step == option("die", -1))
        raise(SIGKILL);
    if (last && !restored && step == option("strike", -1))
        die_with_the_next_folder();
    if (last && step == option("limit", -1))
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    if (step == option("hang", -1))
        for (say_waiting();;)
            pause();
    if (step == option("wait", -1)) {
        say_waiting();
        for (int taken = 0; !taken; usleep(2000))
            MPIX_Checkpoint_if_due(&taken);
    } else if (step % option("every", 1 << 30) == 0) {
        report("a checkpoint", MPIX_Checkpoint());
    }
}

static int be_child(MPI_Comm parent) {
    int restored;
    MPI_Comm_disconnect(&parent);
    MPIX_Checkpoint_restore(&restored);
    report("the child's checkpoint", MPIX_Checkpoint());
    return MPI_Finalize() + restored;
}

int main(int argc, char **argv) {
    MPI_Comm other;
    arguments = argv;
    if (option("handler", 0))
        signal(SIGTERM, own_handler);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (option("returns", 0))
        MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    if (MPI_Comm_get_parent(&other), other != MPI_COMM_NULL)
        return be_child(other);

    int restored, bytes = option("bytes", 100000), steps = option("steps", 6);
    longest = option("longest", 300000);
    unsigned char *region = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    outgoing = malloc(longest), incoming = malloc(longest), sum = rank;
    for (int i = 0; i < COMMS * MESSAGES; i++)
        sends[i] = MPI_REQUEST_NULL;
    comms[0] = MPI_COMM_WORLD;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &comms[1]);
    MPIX_Checkpoint_protect("step", &step, sizeof step);
    MPIX_Checkpoint_protect("sum", &sum, sizeof sum);
    MPIX_Checkpoint_protect("region", region, bytes);
    report("the restore", MPIX_Checkpoint_restore(&restored));
    if (rank == 0)
        printf(restored ? "resumed after step %d\n" : "began at step %d\n", step);
    if (!restored) { // so that the next has another context id after a restart
        MPI_Comm_dup(MPI_COMM_WORLD, &other);
        MPI_Comm_free(&other);
    }
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[2]);

    if (option("spawn", 0)) {
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
        report("a connected checkpoint", MPIX_Checkpoint());
        MPI_Comm_disconnect(&other);
    }
    if (option("wild", 0)) {
        mprotect(region, bytes, PROT_NONE);
        report("a wild checkpoint", MPIX_Checkpoint());
        mprotect(region, bytes, PROT_READ | PROT_WRITE);
    }
    int doomed = 0;
    while (step < steps) {
        double began = MPI_Wtime();
        if (step > 0)
            receive_all();
        for (int i = step++; i < bytes; i += 61)
            region[i] += sum >> i % 53;
        send_all();
        safe_point(restored);
        if (option("alarm", 0) && !doomed++)
            arm_alarm(MPI_Wtime() - began);
    }
    while (doomed)
        pause();
    receive_all();
    absorb(region, bytes);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("result %016llx\n", (unsigned long long)sum);
    return MPI_Finalize();
}
