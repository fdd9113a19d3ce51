// What `gompi ib test` runs. Each rank of the first half trades messages with one of the second,
// by every protocol, and checks every byte. Then, unless the argument is "check", they measure.
#define _GNU_SOURCE
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
enum { KIB = 1024, MIB = 1024 * KIB, ROOM = 8 * MIB, GUARD = 64, UNTOUCHED = 0xa5, WINDOW = 64 };

typedef unsigned char byte;

static int rank, size, partner, leads;
static char host[MPI_MAX_PROCESSOR_NAME];
static const char *running = "setting up";
static byte *out, *in;
// Both partners count their messages alike, and no two messages have the same bytes.
static uint64_t serial;

static byte *map(void *at, size_t n) {
    void *memory = mmap(at, n, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | (at ? MAP_FIXED : 0), -1, 0);
    if (memory == MAP_FAILED) {
        perror("gompi ib test: mmap");
        MPI_Abort(WORLD, 1);
    }
    return memory;
}

static byte pattern(int from, uint64_t message, size_t i) {
    uint64_t x = (i + (message << 24) + ((uint64_t)from << 52)) * 0x9e3779b97f4a7c15;
    return (x ^ x >> 32) * 0x9e3779b97f4a7c15 >> 56;
}

static void fill(byte *buffer, size_t n, uint64_t message) {
    for (size_t i = 0; i < n; i++)
        buffer[i] = pattern(rank, message, i);
}

static void expect_byte(const byte *buffer, size_t i, byte want, size_t n) {
    if (buffer[i] != want) {
        fprintf(stderr, "gompi ib test: FAIL %s: rank %d on %s has %#x in place of %#x at byte %zu of %zu from rank %d\n",
                running, rank, host, buffer[i], want, i, n, partner);
        MPI_Abort(WORLD, 1);
    }
}

static void expect(const byte *buffer, size_t n, uint64_t message) {
    for (size_t i = 0; i < n; i++)
        expect_byte(buffer, i, pattern(partner, message, i), n);
}

// Sends n bytes each way. There must be GUARD more bytes at to. A late receive finds its message waiting.
static void trade(byte *from, byte *to, int n, int late) {
    MPI_Request requests[2];
    fill(from, n, ++serial);
    memset(to, UNTOUCHED, n + GUARD);
    if (late) {
        MPI_Isend(from, n, MPI_BYTE, partner, 0, WORLD, &requests[0]);
        MPI_Probe(partner, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Irecv(to, n + GUARD, MPI_BYTE, partner, 0, WORLD, &requests[1]);
    if (!late) {
        MPI_Sendrecv(NULL, 0, MPI_BYTE, partner, 1, NULL, 0, MPI_BYTE, partner, 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Isend(from, n, MPI_BYTE, partner, 0, WORLD, &requests[0]);
    }
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1], MPI_STATUS_IGNORE);
    expect(to, n, serial);
    for (int i = n; i < n + GUARD; i++)
        expect_byte(to, i, UNTOUCHED, n);
}

static void every_size(int late) {
    for (int n = 0; n <= 260; n++)
        trade(out, in, n, late);
    for (int power = 512; power <= 128 * KIB; power *= 2)
        for (int n = power - 1; n <= power + 1; n++)
            trade(out + n % 7, in + n % 5, n, late);
    trade(out, in, MIB, late);
    trade(out + 3, in + 4093, 5 * MIB + 1, late);
}

static void expected_messages(void) { every_size(0); }
static void unexpected_messages(void) { every_size(1); }

// So many small messages earn a ring, wrap around it and overflow it.
static void bursts(void) {
    enum { COUNT = 500, SLOT = 200 };
    MPI_Request requests[COUNT];
    for (int round = 0; round < 4; round++, serial += COUNT) {
        for (int i = 0; i < COUNT; i++) {
            fill(out + i * SLOT, 1 + i % SLOT, serial + 1 + i);
            MPI_Isend(out + i * SLOT, 1 + i % SLOT, MPI_BYTE, partner, 0, WORLD, &requests[i]);
        }
        for (int i = 0; i < COUNT; i++) {
            MPI_Recv(in, SLOT, MPI_BYTE, partner, 0, WORLD, MPI_STATUS_IGNORE);
            expect(in, 1 + i % SLOT, serial + 1 + i);
        }
        for (int i = 0; i < COUNT; i++)
            MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    }
}

// Every second block is sent into one run, and one run into every second block.
static void strided(void) {
    enum { BLOCK = 24 };
    for (int blocks = 10; blocks <= 10000; blocks *= 10) {
        int n = blocks * BLOCK;
        MPI_Datatype sparse;
        MPI_Type_vector(blocks, BLOCK, 2 * BLOCK, MPI_BYTE, &sparse);
        MPI_Type_commit(&sparse);
        fill(out, 2 * n, ++serial);
        MPI_Sendrecv(out, 1, sparse, partner, 0, in, n, MPI_BYTE, partner, 0, WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < n; i++)
            expect_byte(in, i, pattern(partner, serial, i + i / BLOCK * BLOCK), n);
        memset(in, UNTOUCHED, 2 * n);
        MPI_Sendrecv(out, n, MPI_BYTE, partner, 0, in, 1, sparse, partner, 0, WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < 2 * n; i++)
            expect_byte(in, i, i / BLOCK % 2 ? UNTOUCHED : pattern(partner, serial, i - i / BLOCK / 2 * BLOCK), n);
        MPI_Type_free(&sparse);
    }
}

// A registration that outlived its pages would send old bytes, or receive into pages that are gone.
static void remapped(void) {
    enum { HALF = 512 * KIB, N = HALF - GUARD };
    byte *memory = map(NULL, 2 * HALF);
    for (int round = 0; round < 9; round++) {
        trade(memory, memory + HALF, N, 0);
        if (round % 4 == 0)
            map(memory, 2 * HALF);
        else if (round % 4 == 1)
            map(memory + HALF / 2, HALF);
        else if (round % 4 == 2)
            madvise(memory, 2 * HALF, MADV_DONTNEED);
        else
            mremap(map(NULL, 2 * HALF), 2 * HALF, 2 * HALF, MREMAP_MAYMOVE | MREMAP_FIXED, memory);
    }
    munmap(memory, 2 * HALF);
    // The kernel and malloc both tend to give the same address again.
    for (int round = 0; round < 3; round++) {
        memory = map(NULL, 2 * HALF);
        trade(memory, memory + HALF, N, 0);
        munmap(memory, 2 * HALF);
    }
    for (int round = 0; round < 3 && (memory = malloc(2 * HALF)); round++) {
        trade(memory, memory + HALF, N, 0);
        free(memory);
    }
}

// A rank that has waited for long sleeps, and the adapter must wake it.
static void sleepers(void) {
    for (int turn = 0; turn < 2; turn++) {
        if (turn == leads)
            usleep(100000);
        trade(out, in, 8, 0);
    }
}

// This one makes every rank connect to every other.
static void collectives(void) {
    int n = ROOM / size < 1000 ? ROOM / size : 1000, own_partner = partner;
    for (int to = 0; to < size; to++)
        fill(out + to * n, n, to);
    MPI_Alltoall(out, n, MPI_BYTE, in, n, MPI_BYTE, WORLD);
    for (partner = 0; partner < size; partner++)
        expect(in + partner * n, n, rank);
    for (partner = 0; partner < size; partner++) {
        fill(in, n, size);
        MPI_Bcast(in, n, MPI_BYTE, partner, WORLD);
        expect(in, n, size);
    }
    partner = own_partner;
}

static void ping_pong(int n) {
    if (leads)
        MPI_Send(out, n, MPI_BYTE, partner, 0, WORLD);
    MPI_Recv(in, n, MPI_BYTE, partner, 0, WORLD, MPI_STATUS_IGNORE);
    if (!leads)
        MPI_Send(out, n, MPI_BYTE, partner, 0, WORLD);
}

static int in_flight(int n) { return ROOM / n < WINDOW ? ROOM / n : WINDOW; }

static void stream(int n) {
    MPI_Request requests[WINDOW];
    for (int i = 0; i < in_flight(n); i++)
        if (leads)
            MPI_Isend(out, n, MPI_BYTE, partner, 0, WORLD, &requests[i]);
        else
            MPI_Irecv(in + i * n, n, MPI_BYTE, partner, 0, WORLD, &requests[i]);
    for (int i = 0; i < in_flight(n); i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    if (leads)
        MPI_Recv(NULL, 0, MPI_BYTE, partner, 1, WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, partner, 1, WORLD);
}

// Doubles the repetitions until they take a tenth of a second, and returns the slowest pair's seconds for one.
static double seconds_for(void (*operation)(int), int n) {
    operation(n);
    for (long times = 1;; times *= 2) {
        MPI_Barrier(WORLD);
        double elapsed = -MPI_Wtime();
        for (long i = 0; i < times; i++)
            operation(n);
        elapsed += MPI_Wtime();
        MPI_Allreduce(MPI_IN_PLACE, &elapsed, 1, MPI_DOUBLE, MPI_MAX, WORLD);
        if (elapsed >= 0.1)
            return elapsed / times;
    }
}

static void measure(void) {
    static const int sizes[] = {8, 4 * KIB, 64 * KIB, MIB, 4 * MIB};
    running = "measuring";
    if (rank == 0)
        printf("\n%9s %12s %12s %12s\n", "bytes", "latency, us", "MB/s", "messages/s");
    for (int i = 0; i < LENGTH(sizes); i++) {
        int n = sizes[i];
        fill(out, n, ++serial);
        double latency = seconds_for(ping_pong, n) / 2;
        expect(in, n, serial);
        fill(out, n, ++serial);
        double rate = in_flight(n) / seconds_for(stream, n);
        for (int k = 0; k < in_flight(n) && !leads; k++)
            expect(in + k * n, n, serial);
        if (rank == 0)
            printf("%9d %12.2f %12.1f %12.0f\n", n, 1e6 * latency, 1e-6 * n * rate, rate);
    }
}

static void introduce(void) {
    char other[MPI_MAX_PROCESSOR_NAME];
    int length;
    MPI_Get_processor_name(host, &length);
    MPI_Sendrecv(host, length + 1, MPI_CHAR, partner, 0, other, sizeof other, MPI_CHAR, partner, 0, WORLD, MPI_STATUS_IGNORE);
    if (leads)
        printf("rank %d on %s with rank %d on %s%s\n", rank, host, partner, other,
               strcmp(host, other) == 0 ? ": one host, so this pair does not test the fabric" : "");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } checks[] = {
        {"messages of 0 B to 5 MiB, receive first", expected_messages},
        {"messages of 0 B to 5 MiB, send first", unexpected_messages},
        {"bursts of small messages", bursts},
        {"strided messages", strided},
        {"buffers that are mapped again", remapped},
        {"waking a rank that sleeps", sleepers},
        {"all to all, and broadcasts", collectives},
    };
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (size % 2 != 0) {
        if (rank == 0)
            fprintf(stderr, "gompi: ib test needs an even number of ranks, not %d: run `mpiexec -hosts A,B gompi ib test`\n", size);
        MPI_Finalize();
        return 2;
    }
    leads = rank < size / 2, partner = (rank + size / 2) % size;
    out = map(NULL, ROOM), in = map(NULL, ROOM);
    introduce();
    for (int i = 0; i < LENGTH(checks); i++) {
        running = checks[i].name;
        checks[i].run();
        MPI_Barrier(WORLD);
        if (rank == 0)
            printf("ok   %s\n", running);
    }
    if (argc < 2 || strcmp(argv[1], "check") != 0)
        measure();
    MPI_Barrier(WORLD);
    if (rank == 0)
        puts("\nEvery byte was right.");
    MPI_Finalize();
    return 0;
}
