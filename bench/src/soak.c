// Mixed traffic, in cycles. After each kind of it come 8 B round trips that are timed one by one.
#define _GNU_SOURCE
#include "bench.h"

#include <dlfcn.h>

enum { TRIPS = 100 };

// Nanoseconds, exact below 2 * STEPS and to one part in STEPS above.
enum { STEPS = 128, BUCKETS = 64 * STEPS };
static struct histogram {
    uint64_t counts[BUCKETS], longest;
} trips, cycles;

static void record(struct histogram *h, double seconds) {
    uint64_t nanoseconds = 1e9 * seconds;
    int shift = 0;
    while (nanoseconds >> shift >= 2 * STEPS)
        shift++;
    h->counts[shift * STEPS + (nanoseconds >> shift)]++;
    if (nanoseconds > h->longest)
        h->longest = nanoseconds;
}

// Prints "MICROSECONDS COUNT" for each bucket in use, by the most it may hold.
static void reply_with(const struct histogram *h) {
    printf("reply");
    for (int i = 0; i < BUCKETS; i++) {
        if (h->counts[i] == 0)
            continue;
        int shift = i < STEPS ? 0 : i / STEPS - 1;
        uint64_t most = ((uint64_t)(i - shift * STEPS + 1) << shift) - 1;
        printf(" %.3f %llu", 1e-3 * (most < h->longest ? most : h->longest), (unsigned long long)h->counts[i]);
    }
    printf("\n");
}

// Makes and frees communicators, with what hangs on them, and a nonblocking collective on each.
static double communicators(const struct row *row, long times) {
    double start = begin(row->doubles);
    for (long i = 0; i < times; i++) {
        MPI_Comm copy, reversed;
        MPI_Group group;
        MPI_Info info;
        MPI_Request both[2];
        MPI_Info_create(&info);
        MPI_Info_set(info, "mpi_assert_no_any_tag", "true");
        MPI_Comm_dup_with_info(WORLD, info, &copy);
        MPI_Comm_split(copy, 0, -rank, &reversed);
        MPI_Comm_group(reversed, &group);
        out[0] = ++stamp + rank;
        MPI_Iallreduce(out, in, 1, MPI_DOUBLE, MPI_MAX, copy, &both[0]);
        MPI_Iallgather(out, 1, MPI_DOUBLE, in + 1, 1, MPI_DOUBLE, reversed, &both[1]);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
        expect(in[0], stamp + size - 1);
        expect(in[size], stamp);
        MPI_Group_free(&group);
        MPI_Comm_free(&reversed);
        MPI_Comm_free(&copy);
        MPI_Info_free(&info);
    }
    return (now() - start) / times;
}

enum { MOST_BLOCKS = 512 };

// Gathers scattered doubles by a new indexed type and new persistent requests.
static double persistent(const struct row *row, long times) {
    int n = row->doubles, places[MOST_BLOCKS];
    for (int i = 0; i < n; i++)
        places[i] = 3 * i + i % 2;
    double start = begin(3 * n);
    MPI_Datatype scattered;
    MPI_Request both[2];
    MPI_Type_create_indexed_block(n, 1, places, MPI_DOUBLE, &scattered);
    MPI_Type_commit(&scattered);
    MPI_Recv_init(in, n, MPI_DOUBLE, MPI_ANY_SOURCE, 0, WORLD, &both[0]);
    MPI_Send_init(out, 1, scattered, 1 - rank, 0, WORLD, &both[1]);
    for (long i = 0; i < times; i++) {
        out[0] = ++stamp;
        MPI_Startall(2, both);
        MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
        expect(in[0], stamp);
    }
    MPI_Request_free(&both[0]);
    MPI_Request_free(&both[1]);
    MPI_Type_free(&scattered);
    double seconds = now() - start;
    for (int i = 1; i < n; i++)
        expect(in[i], payload(1 - rank, places[i]));
    return seconds / times;
}

// Each cycle draws a size between half and all of the one given here.
static const struct row traffic[] = {
    {"soak: medium messages", latency, 6 * KIB, 1},
    {"soak: a window of small messages", stream, 8, 64},
    {"soak: communicators", communicators, 0, 0},
    {"soak: messages around the eager limit", latency, 96 * KIB, 1},
    {"soak: a small allreduce", allreduce, 8, 0},
    {"soak: a new vector type", latency, 2048, 4},
    {"soak: unexpected messages", reverse, 1, 100},
    {"soak: a window of large messages", stream, 256 * KIB, 4},
    {"soak: a broadcast", broadcast, 32 * KIB, 0},
    {"soak: persistent requests", persistent, MOST_BLOCKS, 0},
    {"soak: a large allreduce", allreduce, 128 * KIB, 0},
    {"soak: an alltoall", alltoall, 8 * KIB, 0},
    {"soak: a large message", latency, MIB, 1},
};

// The first trip is not counted: it waits for the other rank to check its data.
static void round_trips(int counted) {
    running = "soak: round trips";
    for (int i = 0; i <= TRIPS; i++) {
        double sent = ++stamp, received, start = rank == 0 ? now() : 0;
        if (rank == 0)
            MPI_Send(&sent, 1, MPI_DOUBLE, 1, 2, WORLD);
        MPI_Recv(&received, 1, MPI_DOUBLE, 1 - rank, 2, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(&sent, 1, MPI_DOUBLE, 0, 2, WORLD);
        else if (counted && i > 0)
            record(&trips, (now() - start) / 2);
        expect(received, sent);
    }
}

static void cycle(int counted) {
    static unsigned seed = 1;
    double start = now();
    for (size_t i = 0; i < sizeof traffic / sizeof *traffic; i++) {
        struct row row = traffic[i];
        row.doubles -= rand_r(&seed) % (row.doubles / 2 + 1);
        running = row.name;
        row.run(&row, 2);
        round_trips(counted);
    }
    if (counted)
        record(&cycles, now() - start);
}

static long status_kib(const char *format) {
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, format, &kib) != 1) {}
    if (status)
        fclose(status);
    return kib;
}

// Runs cycles for some time. The first, which follows a sleep, is never counted.
void soak(double seconds, int counted) {
    cycle(0);
    double until = now() + seconds;
    for (int more = 1; more;) {
        cycle(counted);
        more = now() < until;
        MPI_Bcast(&more, 1, MPI_INT, 0, WORLD);
    }
    if (rank == 0)
        printf("reply\n");
}

// Replies with the highest of the ranks' resident KiB, their peaks, and their garbage collections.
// The driver says how far from PMPI_Init the Go runtime counts those, or gives 0.
void soak_state(long counter) {
    long mine[3] = {status_kib("VmRSS: %ld"), status_kib("VmHWM: %ld"), 0}, highest[3];
    if (counter != 0)
        mine[2] = *(volatile uint32_t *)((char *)dlsym(RTLD_DEFAULT, "PMPI_Init") + counter);
    MPI_Reduce(mine, highest, 3, MPI_LONG, MPI_MAX, 0, WORLD);
    if (rank == 0)
        printf("reply %ld %ld %ld\n", highest[0], highest[1], highest[2]);
}

void soak_times(int of_cycles) {
    if (rank == 0)
        reply_with(of_cycles ? &cycles : &trips);
}
