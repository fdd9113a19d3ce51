// Latency and streaming at any size. Nothing but MPI calls is timed: each batch
// has a stamp at both ends of its messages, and data is checked after it.
#include "bench.h"

enum { WIDEST_WINDOW = 64, WINDOW_BYTES = 8 << 20, BATCHES = 5, FEWEST_BATCHES = 3 };

// Messages in flight together, each with a buffer of its own.
struct window {
    long bytes, stride;
    int messages;
};

static unsigned char *sent, *received; // sent holds the same pattern on both ranks
static long room;

static void make_room(long bytes) {
    if (bytes <= room)
        return;
    free(sent);
    free(received);
    room = ((bytes > 2 * WINDOW_BYTES ? bytes : 2 * WINDOW_BYTES) + 4095) & ~4095L;
    sent = aligned_alloc(4096, room);
    received = aligned_alloc(4096, room);
    if (!sent || !received) {
        fprintf(stderr, "no memory for two buffers of %ld bytes\n", room);
        MPI_Abort(WORLD, 1);
    }
    for (long i = 0; i < room / 8; i++)
        ((uint64_t *)sent)[i] = (i + 1) * 0x9e3779b97f4a7c15 | 0x0101010101010101; // no byte is 0
}

// One way of a round trip.
static double ping_pong(struct window w, long times) {
    double start = now();
    for (long i = 0; i < times; i++) {
        if (rank == 0)
            MPI_Send(sent, w.bytes, MPI_BYTE, 1, 0, WORLD);
        MPI_Recv(received, w.bytes, MPI_BYTE, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(sent, w.bytes, MPI_BYTE, 0, 0, WORLD);
    }
    return (now() - start) / times / 2;
}

// One message of a window.
static double pour(struct window w, long times) {
    MPI_Request requests[WIDEST_WINDOW];
    double start = now();
    for (long i = 0; i < times; i++) {
        for (int m = 0; m < w.messages; m++) {
            if (rank == 0)
                MPI_Isend(sent + m * w.stride, w.bytes, MPI_BYTE, 1, 0, WORLD, &requests[m]);
            else
                MPI_Irecv(received + m * w.stride, w.bytes, MPI_BYTE, 0, 0, WORLD, &requests[m]);
        }
        MPI_Waitall(w.messages, requests, MPI_STATUSES_IGNORE);
        if (rank == 0)
            MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, WORLD, MPI_STATUS_IGNORE);
        else
            MPI_Send(NULL, 0, MPI_BYTE, 0, 1, WORLD);
    }
    return (now() - start) / times / w.messages;
}

typedef double pattern(struct window, long times);

static int receives(pattern *p) { return rank == 1 || p == ping_pong; }

struct batch {
    double each, whole; // seconds, by the slower rank
};

static struct batch run_batch(pattern *p, struct window w, long times) {
    static unsigned batches;
    unsigned char mark = 1 + batches++ % 255;
    long last = w.bytes - 1, end = w.messages * w.stride;
    for (long at = 0; at < end; at += w.stride)
        sent[at] = sent[at + last] = mark;
    MPI_Barrier(WORLD);
    double start = now(), mine[2], slowest[2];
    mine[0] = p(w, times);
    mine[1] = now() - start;
    for (long at = 0; receives(p) && at < end; at += w.stride) {
        expect(received[at], mark);
        expect(received[at + last], mark);
    }
    MPI_Allreduce(mine, slowest, 2, MPI_DOUBLE, MPI_MAX, WORLD);
    return (struct batch){slowest[0], slowest[1]};
}

static void expect_messages(struct window w) {
    for (long at = 0; at < w.messages * w.stride; at += w.stride)
        if (memcmp(received + at, sent + at, w.bytes) != 0)
            for (long i = at; i < at + w.bytes; i++)
                expect(received[i], sent[i]);
}

// Lengthens a batch, which also warms up, and then takes the median of a few.
static double measure(pattern *p, struct window w, double budget) {
    make_room(w.messages * w.stride);
    if (receives(p))
        memset(received, 0, w.messages * w.stride);
    run_batch(p, w, 1);
    long times = 1;
    // A batch may be long only because a rank lost its core, so it must be so twice.
    for (int long_ones = 0; long_ones < 2;) {
        double whole = run_batch(p, w, times).whole, growth = budget / (BATCHES + 3) / whole;
        long_ones += growth < 1.5;
        if (growth >= 1.5)
            times = times * (growth > 16 ? 16 : growth) + 0.5;
    }
    double each[BATCHES], spent = 0;
    int n = 0;
    while (n < FEWEST_BATCHES || (n < BATCHES && spent < budget)) {
        struct batch b = run_batch(p, w, times);
        each[n++] = b.each;
        spent += b.whole;
    }
    if (receives(p))
        expect_messages(w);
    return median(each, n);
}

// Replies with the microseconds of a message alone, and of one in a window.
void sweep_size(long bytes, double seconds) {
    static char name[64];
    snprintf(name, sizeof name, "the sweep at %ld bytes", bytes);
    running = name;
    // Rounded, so that a byte more or less does not change the window.
    long fitting = (WINDOW_BYTES + bytes / 2) / bytes;
    struct window w = {bytes, bytes < 64 ? (bytes + 7) & ~7L : (bytes + 63) & ~63L, 1};
    double alone = measure(ping_pong, w, seconds);
    w.messages = fitting < 2 ? 2 : fitting > WIDEST_WINDOW ? WIDEST_WINDOW : fitting;
    double in_window = measure(pour, w, seconds);
    MPI_Barrier(WORLD); // the checks are over before another job's turn
    if (rank == 0)
        printf("reply %.6g %.6g\n", 1e6 * alone, 1e6 * in_window);
}
