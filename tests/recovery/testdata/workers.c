// A master deals tasks to whoever asks first, with a checkpoint every argv[1] rounds, if that is not 0.
// Master and workers each keep a hash of what passed between them, which takes in the order
// of arrival, counts of probes and readings of the clock. After any replay the two must agree.
#include "kills.h"

enum { ROUNDS = 20, TASKS = 12, MOST = 16, REPORT = 1, TASK, STOP };

static struct {
    long round;
    unsigned long long dealings[MOST], sum, arrivals;
} state;

static unsigned long long now(void) { return MPI_Wtime() * 1e9; }

static void note(int worker, const unsigned long long words[2]) {
    state.dealings[worker] = mix(mix(state.dealings[worker], words[0]), words[1]);
}

static void lead(MPI_Comm team, int size) {
    for (int next = 0, working = size - 1; working > 0; next++) {
        unsigned long long report[2], probes = 0;
        MPI_Status status = {.MPI_SOURCE = MPI_ANY_SOURCE};
        for (int found = next % 2; !found; probes++)
            MPI_Iprobe(MPI_ANY_SOURCE, REPORT, team, &found, &status);
        MPI_Recv(report, 2, MPI_UNSIGNED_LONG_LONG, status.MPI_SOURCE, MPI_ANY_TAG, team, &status);
        state.sum += report[0];
        state.arrivals = mix(state.arrivals, status.MPI_SOURCE + probes + now());
        unsigned long long task[2] = {state.round * TASKS + next, state.arrivals};
        note(status.MPI_SOURCE, report);
        note(status.MPI_SOURCE, task);
        working -= next >= TASKS;
        MPI_Send(task, 2, MPI_UNSIGNED_LONG_LONG, status.MPI_SOURCE, next < TASKS ? TASK : STOP, team);
    }
    // All have stopped, so no report can be on its way.
    MPI_Barrier(team);
    printf("round %02ld: %llx\n", state.round, state.sum);
}

static void work(MPI_Comm team, int rank) {
    unsigned long long report[2] = {0, now()}, task[2];
    for (MPI_Status status = {0}; status.MPI_TAG != STOP;) {
        MPI_Request request;
        MPI_Irecv(task, 2, MPI_UNSIGNED_LONG_LONG, MPI_ANY_SOURCE, MPI_ANY_TAG, team, &request);
        MPI_Send(report, 2, MPI_UNSIGNED_LONG_LONG, 0, REPORT, team);
        unsigned long long tests = 0;
        for (int done = 0; !done; tests++)
            MPI_Test(&request, &done, &status);
        note(rank, report);
        note(rank, task);
        report[0] = mix(1, task[0]);
        report[1] = tests + now();
    }
    MPI_Barrier(team);
}

int main(int argc, char **argv) {
    plan_death();
    MPI_Init(&argc, &argv);
    int rank, size, every = atoi(argv[1]), restored;
    MPI_Comm team;
    MPI_Comm_dup(MPI_COMM_WORLD, &team);
    MPI_Comm_rank(team, &rank);
    MPI_Comm_size(team, &size);
    if (every) {
        MPIX_Checkpoint_protect("state", &state, sizeof state);
        MPIX_Checkpoint_restore(&restored);
    }
    double start = MPI_Wtime();
    while (state.round < ROUNDS) {
        may_die();
        rank == 0 ? lead(team, size) : work(team, rank);
        may_die();
        if (++state.round, every && state.round % every == 0)
            MPIX_Checkpoint();
    }
    require(MPI_Wtime() >= start, "the clock");
    unsigned long long theirs[MOST];
    MPI_Gather(&state.dealings[rank], 1, MPI_UNSIGNED_LONG_LONG, theirs, 1, MPI_UNSIGNED_LONG_LONG, 0, team);
    for (int worker = 1; rank == 0 && worker < size; worker++)
        require(theirs[worker] == state.dealings[worker], "what master and worker remember");
    if (argc > 2)
        printf("%d has seen %llx\n", rank, mix(state.dealings[rank], state.arrivals));
    finalize();
    return 0;
}
