// The benchmarks of `make bench`, for any MPI library.
//
//   bench SECONDS ROW...   measures each row for about that long and prints
//                          "result ROW MICROSECONDS" for it
//   bench turns FOLDER     does what the driver asks, as turns.c describes
//   bench                  is an empty job
//
// Messages carry a stamp that changes with every operation. Stamps are checked
// as they arrive, and whole buffers once the clock has stopped.
#include "bench.h"

int rank, size;
double *out, *in, stamp;
const char *running = "setting up";

// A new row also needs its line in ../rows.go.
static const struct row rows[] = {
    {"latency-8", latency, 1, 1},
    {"exchange-8", exchange, 1, 0},
    {"latency-4k", latency, 4 * KIB, 1},
    {"latency-64k", latency, 64 * KIB, 1},
    {"latency-strided", latency, 8192, 4},
    {"rate-8", stream, 1, 64},
    {"stream-1m", stream, MIB, 8},
    {"barrier", barrier, 0, 0},
    {"allreduce-8", allreduce, 1, 0},
    {"allreduce-1m", allreduce, MIB, 0},
    {"bcast-1m", broadcast, MIB, 0},
    {"alltoall-64k", alltoall, 64 * KIB, 0},
    {"alltoall-fresh-64k", alltoall_fresh, 64 * KIB, 0},
    {"reverse", reverse, 1, 10000},
    {"reverse-100k", reverse, 1, MOST_REQUESTS},
    {"overlap-4m", overlap, 4 * MIB, 0},
    {"put-1m", put, MIB, 0},
    {"get-1m", get, MIB, 0},
    {"fetch-and-op", fetch_and_op, 1, 0},
    {"threads-8", threaded, 1, 0},
    {"write-subarray", write_subarray, 8 * MIB, 128},
    {"crowded-barrier", barrier, 0, 0},
    {"crowded-allreduce-8", allreduce, 1, 0},
    {"crowded-alltoall-1k", alltoall, KIB, 0},
};

// Runs ever longer batches, which also warm up, until one takes a good part of
// the budget. That one counts, by its slowest rank.
static double measure(const struct row *row, double budget) {
    running = row->name;
    row->run(row, 1); // connections and first touches
    for (long times = 1;;) {
        double start = now(), mine[2], slowest[2];
        mine[0] = row->run(row, times);
        mine[1] = now() - start;
        MPI_Allreduce(mine, slowest, 2, MPI_DOUBLE, MPI_MAX, WORLD);
        // A short batch may be long only because a rank lost its core once.
        if (slowest[1] >= budget / 2 && (times >= 4 || slowest[1] >= 2 * budget))
            return slowest[0];
        double growth = 0.7 * budget / slowest[1];
        times *= growth < 2 ? 2 : growth > 16 ? 16 : growth;
    }
}

static const struct row *find(const char *name) {
    if (strncmp(name, "tcp-", 4) == 0) // the driver has chosen the transport
        name += 4;
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    fprintf(stderr, "there is no row %s\n", name);
    exit(2);
}

int main(int argc, char **argv) {
    int in_turns = argc == 3 && strcmp(argv[1], "turns") == 0;
    // The driver gives a threaded row a job of its own, since the level slows some libraries.
    int provided, level = argc > 2 && !in_turns && find(argv[2])->run == threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(&argc, &argv, level, &provided);
    if (provided < level) {
        fprintf(stderr, "this library lacks MPI_THREAD_MULTIPLE\n");
        MPI_Abort(WORLD, 1);
    }
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (argc > 2) {
        out = aligned_alloc(4096, ROOM * sizeof(double));
        in = aligned_alloc(4096, ROOM * sizeof(double));
    }
    if (in_turns)
        take_turns(argv[2]);
    for (int i = 2; i < argc && !in_turns; i++) {
        double seconds = measure(find(argv[i]), atof(argv[1]));
        if (rank == 0)
            printf("result %s %.6g\n", argv[i], 1e6 * seconds);
    }
    MPI_Finalize();
    return 0;
}
