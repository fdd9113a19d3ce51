// The benchmarks of `make bench`, for any MPI library.
//
//   bench SECONDS ROW...   measures each row for about that long and prints
//                          "result ROW MICROSECONDS" for it
//   bench                  is an empty job
//
// Messages carry a stamp that changes with every operation. Stamps are checked
// as they arrive, and whole buffers once the clock has stopped.
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
enum { KIB = 1024 / sizeof(double), MIB = 1024 * KIB, ROOM = 8 * MIB, MOST_REQUESTS = 100000 };

struct row {
    const char *name;
    // Does the operation some times, and returns this rank's seconds for one.
    double (*run)(const struct row *, long times);
    int doubles; // in one message
    int extra;   // a stride, or a number of messages in flight
};

static int rank, size;
static double *out, *in, stamp;
static const char *running = "setting up";
static MPI_Request requests[MOST_REQUESTS];

// Every library is timed by the same clock.
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec + 1e-9 * t.tv_nsec;
}

static void expect(double got, double want) {
    if (got != want) {
        fprintf(stderr, "%s: rank %d received %.17g in place of %.17g\n", running, rank, got, want);
        MPI_Abort(WORLD, 1);
    }
}

static double payload(int from, long i) { return 64 * i + from; }

// Readies the buffers and the ranks, and returns the time.
static double begin(long doubles) {
    for (long i = 0; i < doubles; i++) {
        out[i] = payload(rank, i);
        in[i] = -1;
    }
    MPI_Barrier(WORLD);
    return now();
}

// Checks all of a message but its stamp, the first element. It was sent from
// position first of the sender's buffer.
static void expect_body(const double *message, int doubles, int stride, int from, long first) {
    for (long i = 1; i < doubles; i++)
        expect(message[i * stride], payload(from, first + i * stride));
}

// One way of a round trip.
static double latency(const struct row *row, long times) {
    int peer = 1 - rank, count = row->doubles, stride = row->extra;
    MPI_Datatype type = MPI_DOUBLE;
    if (stride > 1) {
        MPI_Type_vector(count, 1, stride, MPI_DOUBLE, &type);
        MPI_Type_commit(&type);
        count = 1;
    }
    double start = begin((long)row->doubles * stride);
    for (long i = 0; i < times; i++) {
        out[0] = ++stamp;
        if (rank == 0)
            MPI_Send(out, count, type, peer, 0, WORLD);
        MPI_Recv(in, count, type, peer, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(out, count, type, peer, 0, WORLD);
        expect(in[0], stamp);
    }
    double seconds = now() - start;
    expect_body(in, row->doubles, stride, peer, 0);
    if (stride > 1)
        MPI_Type_free(&type);
    return seconds / times / 2;
}

static int ascending(const void *a, const void *b) {
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

// Both ranks compute until the same instant of the host's clock, so that
// neither is charged for waiting on the other's computation. The median leaves
// out the steps in which a rank lost its core.
static double exchange(const struct row *row, long times) {
    double *seconds = malloc(times * sizeof(double)), until = begin(row->doubles);
    MPI_Bcast(&until, 1, MPI_DOUBLE, 0, WORLD);
    for (long i = 0; i < times; i++) {
        double start;
        out[0] = ++stamp;
        // After a delay, skip to a later instant: a step must not go without its computation.
        do until += 1e-3; while (until < now() + 0.5e-3);
        while ((start = now()) < until) {}
        MPI_Irecv(in, row->doubles, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[0]);
        MPI_Isend(out, row->doubles, MPI_DOUBLE, 1 - rank, 0, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        seconds[i] = now() - start;
        expect(in[0], stamp);
    }
    qsort(seconds, times, sizeof(double), ascending);
    double median = seconds[times / 2];
    free(seconds);
    return median;
}

// One message of a window of them in flight, each with a buffer of its own.
static double stream(const struct row *row, long times) {
    int n = row->doubles, window = row->extra;
    double start = begin((long)n * window);
    for (long i = 0; i < times; i++, stamp += window) {
        for (int m = 0; m < window; m++) {
            if (rank == 0) {
                out[m * n] = stamp + m;
                MPI_Isend(out + m * n, n, MPI_DOUBLE, 1, 0, WORLD, &requests[m]);
            } else {
                MPI_Irecv(in + m * n, n, MPI_DOUBLE, 0, 0, WORLD, &requests[m]);
            }
        }
        MPI_Waitall(window, requests, MPI_STATUSES_IGNORE);
        if (rank == 0) {
            MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, WORLD, MPI_STATUS_IGNORE);
            continue;
        }
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, WORLD);
        for (int m = 0; m < window; m++)
            expect(in[m * n], stamp + m);
    }
    double seconds = now() - start;
    for (int m = 0; rank == 1 && m < window; m++)
        expect_body(in + m * n, n, 1, 0, m * n);
    return seconds / times / window;
}

// One receive of many whose messages are waiting, the newest first.
static double reverse(const struct row *row, long times) {
    int n = row->extra;
    double seconds = 0;
    for (long i = 0; i < times; i++, stamp += n) {
        for (int m = 0; rank == 0 && m < n; m++) {
            out[m] = stamp + m;
            MPI_Isend(&out[m], 1, MPI_DOUBLE, 1, m, WORLD, &requests[m]);
        }
        if (rank == 0) {
            MPI_Waitall(n, requests, MPI_STATUSES_IGNORE);
        } else {
            MPI_Probe(0, n - 1, WORLD, MPI_STATUS_IGNORE);
            double start = now();
            for (int m = n - 1; m >= 0; m--)
                MPI_Recv(&in[m], 1, MPI_DOUBLE, 0, m, WORLD, MPI_STATUS_IGNORE);
            seconds += now() - start;
            for (int m = 0; m < n; m++)
                expect(in[m], stamp + m);
        }
        MPI_Barrier(WORLD);
    }
    return seconds / times / n;
}

// The sender's time for a message whose receiver computes for 2 ms between
// posting the receive and waiting for it.
static double overlap(const struct row *row, long times) {
    double seconds = 0;
    begin(row->doubles);
    for (long i = 0; i < times; i++) {
        out[0] = ++stamp;
        if (rank == 0) {
            MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, WORLD, MPI_STATUS_IGNORE);
            double start = now();
            MPI_Isend(out, row->doubles, MPI_DOUBLE, 1, 0, WORLD, &requests[0]);
            MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
            seconds += now() - start;
            continue;
        }
        MPI_Irecv(in, row->doubles, MPI_DOUBLE, 0, 0, WORLD, &requests[0]);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, WORLD);
        for (double until = now() + 2e-3; now() < until;) {}
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        expect(in[0], stamp);
    }
    if (rank == 1)
        expect_body(in, row->doubles, 1, 0, 0);
    return seconds / times;
}

enum { THREADS = 2, THREAD_WINDOW = 64 };

struct conversation {
    pthread_t thread;
    int tag;
    long times;
};

static void *converse(void *argument) {
    const struct conversation *c = argument;
    double values[THREAD_WINDOW];
    MPI_Request window[THREAD_WINDOW];
    for (long i = 0; i < c->times; i++) {
        for (int m = 0; m < THREAD_WINDOW; m++) {
            values[m] = rank == 0 ? payload(c->tag, i + m) : -1;
            if (rank == 0)
                MPI_Isend(&values[m], 1, MPI_DOUBLE, 1, c->tag, WORLD, &window[m]);
            else
                MPI_Irecv(&values[m], 1, MPI_DOUBLE, 0, c->tag, WORLD, &window[m]);
        }
        MPI_Waitall(THREAD_WINDOW, window, MPI_STATUSES_IGNORE);
        if (rank == 0)
            MPI_Recv(NULL, 0, MPI_BYTE, 1, c->tag, WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(NULL, 0, MPI_BYTE, 0, c->tag, WORLD);
        for (int m = 0; m < THREAD_WINDOW; m++)
            expect(values[m], payload(c->tag, i + m));
    }
    return NULL;
}

// One message, while several threads of each rank stream windows of them.
static double threaded(const struct row *row, long times) {
    struct conversation all[THREADS];
    double start = begin(row->doubles);
    for (int t = 0; t < THREADS; t++) {
        all[t] = (struct conversation){.tag = t, .times = times};
        pthread_create(&all[t].thread, NULL, converse, &all[t]);
    }
    for (int t = 0; t < THREADS; t++)
        pthread_join(all[t].thread, NULL);
    return (now() - start) / times / THREADS / THREAD_WINDOW;
}

static double barrier(const struct row *row, long times) {
    double start = begin(row->doubles);
    for (long i = 0; i < times; i++)
        MPI_Barrier(WORLD);
    return (now() - start) / times;
}

static double allreduce(const struct row *row, long times) {
    int ranks_sum = size * (size - 1) / 2;
    double start = begin(row->doubles);
    for (long i = 0; i < times; i++) {
        out[0] = ++stamp + rank;
        MPI_Allreduce(out, in, row->doubles, MPI_DOUBLE, MPI_SUM, WORLD);
        expect(in[0], size * stamp + ranks_sum);
    }
    double seconds = now() - start;
    for (int i = 1; i < row->doubles; i++)
        expect(in[i], size * payload(0, i) + ranks_sum);
    return seconds / times;
}

static double broadcast(const struct row *row, long times) {
    double start = begin(row->doubles), *buffer = rank == 0 ? out : in;
    for (long i = 0; i < times; i++) {
        out[0] = ++stamp;
        MPI_Bcast(buffer, row->doubles, MPI_DOUBLE, 0, WORLD);
        expect(buffer[0], stamp);
    }
    double seconds = now() - start;
    expect_body(buffer, row->doubles, 1, 0, 0);
    return seconds / times;
}

static double alltoall(const struct row *row, long times) {
    int n = row->doubles;
    double start = begin((long)n * size);
    for (long i = 0; i < times; i++, stamp += size * size) {
        for (int r = 0; r < size; r++)
            out[r * n] = stamp + rank * size + r;
        MPI_Alltoall(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD);
        for (int r = 0; r < size; r++)
            expect(in[r * n], stamp + r * size + rank);
    }
    double seconds = now() - start;
    for (int r = 0; r < size; r++)
        expect_body(in + r * n, n, 1, r, rank * n);
    return seconds / times;
}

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
    {"reverse", reverse, 1, 10000},
    {"reverse-100k", reverse, 1, MOST_REQUESTS},
    {"overlap-4m", overlap, 4 * MIB, 0},
    {"threads-8", threaded, 1, 0},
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
    for (size_t i = 0; i < sizeof rows / sizeof rows[0]; i++)
        if (strcmp(rows[i].name, name) == 0)
            return &rows[i];
    fprintf(stderr, "there is no row %s\n", name);
    exit(2);
}

int main(int argc, char **argv) {
    // The driver gives a threaded row a job of its own, since the level slows some libraries.
    int provided, level = argc > 2 && find(argv[2])->run == threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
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
    for (int i = 2; i < argc; i++) {
        double seconds = measure(find(argv[i]), atof(argv[1]));
        if (rank == 0)
            printf("result %s %.6g\n", argv[i], 1e6 * seconds);
    }
    MPI_Finalize();
    return 0;
}
