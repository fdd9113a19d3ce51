// A send of any mode and length can be cancelled until its message has matched.
// ranks: 1 2
// env: GOMPI_EAGER_LIMIT=0
#include "check.h"

enum { LONG = 200000 };
static int out[LONG], in[LONG];
static char room[4 * sizeof out];

typedef int send_call(const void *, int, MPI_Datatype, int, int, MPI_Comm, MPI_Request *);
static const struct mode {
    send_call *call;
    int persistent;
} modes[] = {{MPI_Isend, 0},     {MPI_Issend, 0},     {MPI_Ibsend, 0},
             {MPI_Send_init, 1}, {MPI_Ssend_init, 1}, {MPI_Bsend_init, 1}};

static MPI_Request begin(const struct mode *mode, int n) {
    MPI_Request request;
    mode->call(out, n, MPI_INT, next(), 1, WORLD, &request);
    if (mode->persistent)
        MPI_Start(&request);
    return request;
}

static int cancelled(MPI_Request *request) {
    MPI_Status status;
    int flag;
    MPI_Cancel(request);
    MPI_Wait(request, &status);
    MPI_Test_cancelled(&status, &flag);
    return flag;
}

// Of three messages with one tag, only the middle one goes.
static void unmatched(const struct mode *mode, int n) {
    MPI_Request others[2];
    int before = 1, after = 3, flag;
    fill(out, n, 2);
    MPI_Isend(&before, 1, MPI_INT, next(), 1, WORLD, &others[0]);
    MPI_Request request = begin(mode, n);
    MPI_Isend(&after, 1, MPI_INT, next(), 1, WORLD, &others[1]);
    CHECK(cancelled(&request));
    MPI_Barrier(WORLD);
    for (int want = 1; want <= 3; want += 2) {
        MPI_Recv(in, 1, MPI_INT, previous(), 1, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(in[0], want);
    }
    MPI_Iprobe(previous(), 1, WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Waitall(2, others, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
    if (mode->persistent) {
        MPI_Status status;
        MPI_Start(&request);
        MPI_Recv(in, n, MPI_INT, previous(), 1, WORLD, MPI_STATUS_IGNORE);
        MPI_Wait(&request, &status);
        MPI_Test_cancelled(&status, &flag);
        CHECK(!flag && (n == 0 || in[n - 1] == 2));
        MPI_Request_free(&request);
    }
}

// A matched probe counts as a match.
static void too_late(const struct mode *mode, int n) {
    MPI_Message message;
    MPI_Status status;
    int flag;
    fill(out, n, 4);
    MPI_Request request = begin(mode, n);
    MPI_Mprobe(previous(), 1, WORLD, &message, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    MPI_Cancel(&request);
    MPI_Mrecv(in, n, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(!flag && (n == 0 || in[n - 1] == 4));
    if (mode->persistent)
        MPI_Request_free(&request);
}

// Whichever wins, both sides must agree on it.
static void racing(const struct mode *mode, int n) {
    MPI_Request receive;
    int gone, gone_before;
    MPI_Request request = begin(mode, n);
    MPI_Irecv(in, n, MPI_INT, previous(), 1, WORLD, &receive);
    gone = cancelled(&request);
    MPI_Sendrecv(&gone, 1, MPI_INT, next(), 2, &gone_before, 1, MPI_INT, previous(), 2, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(cancelled(&receive), gone_before);
    if (mode->persistent)
        MPI_Request_free(&request);
    MPI_Barrier(WORLD);
}

int main(void) {
    start();
    MPI_Buffer_attach(room, sizeof room);
    const int lengths[] = {0, 1, 900, 9000, LONG};
    for (int m = 0; m < LENGTH(modes); m++)
        for (int i = 0; i < LENGTH(lengths); i++) {
            unmatched(&modes[m], lengths[i]);
            too_late(&modes[m], lengths[i]);
            racing(&modes[m], lengths[i]);
        }
    // A cancelled buffered send gives its room back.
    for (int i = 0; i < 10; i++) {
        MPI_Request request = begin(&modes[2], LONG);
        CHECK(cancelled(&request));
    }
    return finish();
}
