// Messages do not overtake each other, whatever their sizes and whichever
// wildcards match them, and communicators keep them apart.
// ranks: 1 2 5
// env: GOMPI_SINGLE_COPY=0
// env: GOMPI_RING_STORES=uncached GOMPI_RING_LIMIT=256K GOMPI_HOST_CORES=64
// repeat: 5
#include "check.h"

enum { MESSAGES = 60, TAGS = 3, LARGE = 40000 };
static int out[MESSAGES][LARGE];

static int length(int message) { return message % 7 == 3 ? LARGE : message % 4 == 1 ? 300 : 1; }

static void send_all(int dest, MPI_Request *sends) {
    for (int m = 0; m < MESSAGES; m++) {
        fill(out[m], length(m), m);
        MPI_Isend(out[m], length(m), MPI_INT, dest, m % TAGS, WORLD, &sends[m]);
    }
}

// Receives with every mix of wildcards; each must take the oldest message that
// fits it and that no earlier receive took.
static void wildcards(int posted_first) {
    static int in[MESSAGES][LARGE];
    MPI_Request sends[MESSAGES], receives[MESSAGES];
    int taken[MESSAGES] = {0}, want[MESSAGES];
    if (!posted_first) {
        send_all(next(), sends);
        MPI_Barrier(WORLD);
    }
    for (int i = 0; i < MESSAGES; i++) {
        int tag = i < MESSAGES / 2 && i % 4 < 2 ? TAGS - 1 - i % TAGS : MPI_ANY_TAG, m = 0;
        while (taken[m] || (tag != MPI_ANY_TAG && m % TAGS != tag))
            m++;
        taken[m] = 1;
        want[i] = m;
        MPI_Irecv(in[i], LARGE, MPI_INT, i % 2 ? MPI_ANY_SOURCE : previous(), tag, WORLD, &receives[i]);
    }
    if (posted_first) {
        MPI_Barrier(WORLD);
        send_all(next(), sends);
    }
    for (int i = MESSAGES - 1; i >= 0; i--) {
        MPI_Status status;
        MPI_Wait(&receives[i], &status);
        CHECK_EQ(count_in(&status, MPI_INT), length(want[i]));
        CHECK_EQ(in[i][length(want[i]) - 1], want[i]);
        CHECK_EQ(status.MPI_TAG, want[i] % TAGS);
    }
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
}

static void many_to_one(void) {
    static int in[LARGE];
    MPI_Request sends[MESSAGES];
    int seen[MAX_RANKS] = {0};
    send_all(0, sends);
    for (int i = 0; rank == 0 && i < size * MESSAGES; i++) {
        MPI_Status status;
        MPI_Recv(in, LARGE, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &status);
        CHECK_EQ(in[0], seen[status.MPI_SOURCE]++);
    }
    MPI_Waitall(MESSAGES, sends, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
}

// Old programs rely on small standard sends being buffered, here far more of
// them than a ring holds.
static void burst(void) {
    enum { BURST = 5000 };
    for (int i = 0; i < BURST && size > 1; i++)
        MPI_Send(&i, 1, MPI_INT, next(), i % TAGS, WORLD);
    for (int i = 0, got; i < BURST && size > 1; i++) {
        MPI_Recv(&got, 1, MPI_INT, previous(), i % 2 ? i % TAGS : MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(got, i);
    }
}

static void separate_contexts(void) {
    MPI_Comm other;
    MPI_Request wildcard;
    int got = -1, on_other = -1, sum = -1, flag;
    MPI_Comm_dup(WORLD, &other);
    MPI_Irecv(&got, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &wildcard);
    MPI_Sendrecv(&rank, 1, MPI_INT, next(), 0, &on_other, 1, MPI_INT, previous(), 0, other, MPI_STATUS_IGNORE);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    MPI_Test(&wildcard, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Barrier(WORLD);
    MPI_Send(&size, 1, MPI_INT, next(), 0, WORLD);
    MPI_Wait(&wildcard, MPI_STATUS_IGNORE);
    CHECK(got == size && on_other == previous() && sum == size * (size - 1) / 2);
    MPI_Comm_free(&other);
}

int main(void) {
    start();
    wildcards(0);
    wildcards(1);
    many_to_one();
    burst();
    MPI_Barrier(WORLD);
    separate_contexts();
    return finish();
}
