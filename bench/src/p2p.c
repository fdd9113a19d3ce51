// The rows that send from one rank to another.
#include "bench.h"

#include <pthread.h>

static MPI_Request requests[MOST_REQUESTS];

// One way of a round trip.
double latency(const struct row *row, long times) {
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

// Both ranks compute until the same instant of the host's clock, so that
// neither is charged for waiting on the other's computation. The median leaves
// out the steps in which a rank lost its core.
double exchange(const struct row *row, long times) {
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
    double typical = median(seconds, times);
    free(seconds);
    return typical;
}

// One message of a window of them in flight, each with a buffer of its own.
double stream(const struct row *row, long times) {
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
double reverse(const struct row *row, long times) {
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
double overlap(const struct row *row, long times) {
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
double threaded(const struct row *row, long times) {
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
