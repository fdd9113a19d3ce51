// Ranks with and without the fast lane work together and get the same bits,
// also when the lane has to hand a collective to Go halfway.
// ranks: 2 3 7
// env: MIXED=1
// env: MIXED=1 GOMPI_HOST_CORES=64
// env: GOMPI_WAIT=sleep GOMPI_EAGER_BUDGET=256
// peers: no
// repeat: 7 SHARE=4
#include <stdint.h>
#include <unistd.h>

#include "check.h"

enum { ROUNDS = 400, MOST = 33, STRAY = 100 };

// The same sequence on every rank, for the same seed.
static uint64_t draw(uint64_t *state) {
    *state = *state * 6364136223846793005u + 1442695040888963407u;
    return *state >> 33;
}

static int one_host;

// NaNs with different payloads and zeros of both signs show the order of operands.
static double operand(int from, int round, int i, int special) {
    uint64_t state = from * 1000003 + round * 101 + i, bits = (uint64_t)0x7ff8 << 48 | (from + 1);
    double value = (double)(draw(&state) % 2001) - 1000;
    if (special && draw(&state) % 2)
        memcpy(&value, &bits, sizeof value);
    else if (special)
        value = from % 2 ? -0.0 : 0.0;
    return value;
}

static void store(void *array, MPI_Datatype type, int i, double value) {
    if (type == MPI_DOUBLE)
        ((double *)array)[i] = value;
    else if (type == MPI_FLOAT)
        ((float *)array)[i] = value;
    else if (type == MPI_INT || type == MPI_UNSIGNED)
        ((int *)array)[i] = value;
    else
        ((long *)array)[i] = value;
}

static void reduce_once(int round, uint64_t *shared) {
    const MPI_Datatype types[] = {MPI_DOUBLE, MPI_FLOAT, MPI_INT, MPI_UNSIGNED, MPI_LONG, MPI_UNSIGNED_LONG};
    const MPI_Op ops[] = {MPI_SUM, MPI_MIN, MPI_MAX};
    int which = draw(shared) % LENGTH(types), n = 1 + draw(shared) % MOST, in_place = draw(shared) % 2;
    int special = which < 2 && draw(shared) % 2;
    MPI_Op op = ops[draw(shared) % LENGTH(ops)];
    long mine[MOST] = {0}, result[MOST] = {0}, want[MOST] = {0}, all[MAX_RANKS][MOST];
    for (int i = 0; i < n; i++)
        store(in_place ? result : mine, types[which], i, operand(rank, round, i, special));
    MPI_Allreduce(in_place ? MPI_IN_PLACE : mine, result, n, types[which], op, WORLD);

    MPI_Allgather(result, MOST, MPI_LONG, all, MOST, MPI_LONG, WORLD);
    for (int from = size - 1; from >= 0; from--) {
        CHECK(memcmp(all[from], result, sizeof result) == 0);
        for (int i = 0; i < n; i++)
            store(from == size - 1 ? want : mine, types[which], i, operand(from, round, i, special));
        if (from < size - 1)
            MPI_Reduce_local(mine, want, n, types[which], op);
    }
    // With NaNs, a minimum depends on how more than two operands are grouped.
    // A sum's payload depends on their order, which across hosts need not be that of the ranks.
    if (!special || size == 2 || (op == MPI_SUM && one_host))
        CHECK(memcmp(result, want, sizeof want) == 0);
}

// Messages of every small size, received in another order than they were sent.
static void exchange_once(int round, uint64_t *shared) {
    enum { N = 6, ROOM = 20 };
    int out[N][ROOM], in[N][ROOM], counts[N], early = draw(shared) % 2;
    MPI_Request requests[2 * N];
    MPI_Status statuses[2 * N];
    for (int phase = 0; phase < 2; phase++) {
        for (int m = 0; m < N && phase == early; m++) {
            fill(out[m], counts[m] = draw(shared) % ROOM, round * N + m);
            MPI_Isend(out[m], counts[m], MPI_INT, next(), m, WORLD, &requests[N + m]);
        }
        for (int m = N - 1; m >= 0 && phase != early; m--) {
            fill(in[m], ROOM, -1);
            MPI_Irecv(in[m], ROOM, MPI_INT, m % 2 ? MPI_ANY_SOURCE : previous(), m, WORLD, &requests[m]);
        }
        if (phase == 0)
            MPI_Barrier(WORLD);
    }
    MPI_Waitall(2 * N, requests, statuses);
    for (int m = 0; m < N; m++) {
        CHECK_EQ(statuses[m].MPI_SOURCE, previous());
        CHECK_EQ(statuses[m].MPI_TAG, m);
        CHECK_EQ(count_in(&statuses[m], MPI_INT), counts[m]);
        for (int i = 0; i < ROOM; i++)
            CHECK_EQ(in[m][i], i < counts[m] ? round * N + m : -1);
    }
}

// The fast lane hands freed blocks out again: never one that is in use, and a second free stays an error.
static void memory_that_comes_and_goes(void) {
    enum { LIVE = 13 };
    int *blocks[LIVE] = {NULL}, lengths[LIVE] = {0};
    uint64_t state = 1;
    for (int turn = 0; turn < 3000; turn++) {
        int i = draw(&state) % (turn < 1000 ? 3 : LIVE);
        for (int at = 0; at < lengths[i]; at++)
            CHECK_EQ(blocks[i][at], i);
        MPI_Free_mem(blocks[i]);
        lengths[i] = 1 + draw(&state) % 3 * 20;
        MPI_Alloc_mem(lengths[i] * sizeof(int), MPI_INFO_NULL, &blocks[i]);
        fill(blocks[i], lengths[i], i);
    }
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int i = 0; i < LIVE; i++) {
        CHECK_EQ(MPI_Free_mem(blocks[i]), MPI_SUCCESS);
        CHECK_CLASS(MPI_Free_mem(blocks[i]), MPI_ERR_BASE);
    }
}

int main(void) {
    const char *launched_as = getenv("PMI_RANK");
    if (getenv("MIXED") && launched_as && atoi(launched_as) % 2)
        setenv("GOMPI_FAST_LANE", "0", 1);
    start();
    MPI_Comm host;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    one_host = size_of(host) == size;
    MPI_Comm_free(&host);
    uint64_t shared = 1, own = 7 + rank;
    for (int round = 0; round < share_of(ROUNDS); round++) {
        // A message that only Go can queue, and a late rank, both stop the lane.
        int out[STRAY], in[STRAY], stray = draw(&shared) % 3 == 0;
        MPI_Request sending = MPI_REQUEST_NULL;
        fill(out, STRAY, round);
        if (stray)
            MPI_Isend(out, STRAY, MPI_INT, next(), STRAY, WORLD, &sending);
        if (draw(&own) % 50 == 0)
            usleep(500);
        reduce_once(round, &shared);
        exchange_once(round, &shared);
        if (stray) {
            MPI_Recv(in, STRAY, MPI_INT, previous(), STRAY, WORLD, MPI_STATUS_IGNORE);
            CHECK_EQ(in[STRAY - 1], round);
        }
        MPI_Wait(&sending, MPI_STATUS_IGNORE);
    }
    memory_that_comes_and_goes();
    return finish();
}
