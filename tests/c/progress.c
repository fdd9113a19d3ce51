// What one rank waits for completes while the other is outside MPI. That rank
// stays out until it gets a signal, so without progress the job would hang.
// ranks: 2
// env: GOMPI_SINGLE_COPY=0
// env: GOMPI_HOST_CORES=1
// peers: no
// needs: one host
// repeat: 2
#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#include "check.h"

enum { LARGE = 1 << 20, FLOOD = 40000 };

// A real-time signal, since two ordinary ones merge if the first is not taken in time.
#define RELEASE (SIGRTMIN + 3)

static int *data, other, other_pid;
static sigset_t release;

static void stay_outside(void) {
    int number;
    CHECK_EQ(sigwait(&release, &number), 0);
}

static void let_other_in(void) { CHECK_EQ(kill(other_pid, RELEASE), 0); }

static void complete(MPI_Request *request, int by_testing) {
    for (int done = !by_testing; !done;)
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

// Rank 0 sends. The away rank starts its side first or second.
static void transfer(int count, int stride, int away, int away_first, int by_testing) {
    MPI_Datatype type;
    MPI_Request request;
    MPI_Type_vector(count, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    fill(data, (long)count * stride, rank == 0 ? count : -1);
    int first = (rank == away) == away_first;
    if (!first)
        MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Issend(data, 1, type, 1, 0, WORLD, &request);
    else
        MPI_Irecv(data, 1, type, 0, 0, WORLD, &request);
    if (first)
        MPI_Barrier(WORLD);
    if (rank == away)
        stay_outside();
    complete(&request, by_testing);
    if (rank != away)
        let_other_in();
    CHECK_EQ(data[0], count);
    CHECK_EQ(data[(long)(count - 1) * stride], count);
    MPI_Type_free(&type);
}

// More small messages than the channel holds.
static void flood(int away) {
    static MPI_Request requests[FLOOD];
    for (int i = 0; rank == 0 && i < FLOOD; i++) {
        data[i] = i;
        MPI_Isend(&data[i], 1, MPI_INT, 1, 0, WORLD, &requests[i]);
    }
    if (away == 0 && rank == 0)
        let_other_in();
    if (rank == away || rank == 1)
        stay_outside();
    if (rank == 0)
        MPI_Waitall(FLOOD, requests, MPI_STATUSES_IGNORE);
    for (int i = 0, value; rank == 1 && i < FLOOD; i++) {
        MPI_Recv(&value, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(value, i);
    }
    if (rank != away)
        let_other_in();
    MPI_Barrier(WORLD);
}

static void cancel_towards_absent_rank(void) {
    if (rank == 1) {
        stay_outside();
        return;
    }
    MPI_Request request;
    MPI_Status status;
    int cancelled;
    MPI_Isend(data, LARGE, MPI_INT, 1, 9, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &cancelled);
    CHECK(cancelled);
    let_other_in();
}

// A reduction of several rounds, of which the away rank has only started the first.
static void collective(int count, int away, int by_testing) {
    MPI_Request request;
    fill(data, count, rank + 1);
    MPI_Iallreduce(data, data + LARGE, count, MPI_INT, MPI_SUM, WORLD, &request);
    if (rank == away)
        stay_outside();
    complete(&request, by_testing);
    if (rank != away)
        let_other_in();
    CHECK_EQ(data[LARGE], 3);
    CHECK_EQ(data[LARGE + count - 1], 3);
}

static long wake_ups(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_nvcsw;
}

static double cpu_seconds(void) {
    struct rusage u;
    getrusage(RUSAGE_SELF, &u);
    return u.ru_utime.tv_sec + u.ru_stime.tv_sec + 1e-6 * (u.ru_utime.tv_usec + u.ru_stime.tv_usec);
}

// For a second, one rank waits in MPI and the other outside with a receive posted.
static void idle(void) {
    MPI_Request request;
    MPI_Irecv(data, 1, MPI_INT, other, 1, WORLD, &request);
    long wakes = wake_ups();
    double seconds = cpu_seconds();
    if (rank == 0)
        sleep(1);
    MPI_Barrier(WORLD);
    CHECK(wake_ups() - wakes < 100);
    CHECK(cpu_seconds() - seconds < 0.2);
    MPI_Send(&rank, 1, MPI_INT, other, 1, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

int main(void) {
    sigemptyset(&release);
    sigaddset(&release, RELEASE);
    sigprocmask(SIG_BLOCK, &release, NULL);
    start();
    int pid = getpid();
    other = 1 - rank;
    MPI_Sendrecv(&pid, 1, MPI_INT, other, 0, &other_pid, 1, MPI_INT, other, 0, WORLD, MPI_STATUS_IGNORE);
    data = allocate(2 * LARGE * sizeof *data);
    for (int way = 0; way < 32; way++)
        transfer(way & 1 ? LARGE : 2, way & 2 ? 2 : 1, way >> 2 & 1, way >> 3 & 1, way >> 4);
    for (int way = 0; way < 8; way++)
        collective(way & 1 ? LARGE : 10000, way >> 1 & 1, way >> 2);
    flood(0);
    flood(1);
    cancel_towards_absent_rank();
    idle();
    return finish();
}
