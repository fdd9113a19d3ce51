// What the parts of the benchmark share.
#pragma once
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "clock.h"

#define WORLD MPI_COMM_WORLD
enum { KIB = 1024 / sizeof(double), MIB = 1024 * KIB, ROOM = 8 * MIB, MOST_REQUESTS = 100000 };

struct row;

// Does a row's operation some times, and returns this rank's seconds for one.
typedef double operation(const struct row *, long times);

struct row {
    const char *name;
    operation *run;
    int doubles; // in one message
    int extra;   // a stride, or a number of messages in flight
};

operation latency, exchange, stream, reverse, overlap, threaded;   // p2p.c
operation barrier, allreduce, broadcast, alltoall, alltoall_fresh; // collective.c
operation put, get, fetch_and_op;                                  // window.c
operation write_subarray;                                          // file.c

void take_turns(const char *folder);         // turns.c
void sweep_size(long bytes, double seconds); // sweep.c
void soak(double seconds, int counted);      // soak.c
void soak_state(long counter);
void soak_times(int of_cycles);

extern int rank, size;
extern double *out, *in, stamp;
extern const char *running;

static inline void expect(double got, double want) {
    if (got != want) {
        fprintf(stderr, "%s: rank %d received %.17g in place of %.17g\n", running, rank, got, want);
        MPI_Abort(WORLD, 1);
    }
}

static inline double payload(int from, long i) { return 64 * i + from; }

// Readies the buffers and the ranks, and returns the time.
static inline double begin(long doubles) {
    for (long i = 0; i < doubles; i++) {
        out[i] = payload(rank, i);
        in[i] = -1;
    }
    MPI_Barrier(WORLD);
    return now();
}

// Checks all of a message but its stamp, the first element. It was sent from
// position first of the sender's buffer.
static inline void expect_body(const double *message, int doubles, int stride, int from, long first) {
    for (long i = 1; i < doubles; i++)
        expect(message[i * stride], payload(from, first + i * stride));
}
