// The four send modes, blocking, nonblocking and persistent, around a ring.
// ranks: 1 2 5
// build: -DLARGE_COUNT
#include "check.h"

enum { LARGE = 70000, ROOM = 2 * (LARGE * sizeof(int) + MPI_BSEND_OVERHEAD) };
enum mode { STANDARD, SYNCHRONOUS, BUFFERED, READY, MODES };
static int out[LARGE], in[LARGE + 1];

static void blocking_send(enum mode mode, int n, int dest) {
    if (mode == STANDARD) LC(MPI_Send)(out, n, MPI_INT, dest, mode, WORLD);
    if (mode == SYNCHRONOUS) LC(MPI_Ssend)(out, n, MPI_INT, dest, mode, WORLD);
    if (mode == BUFFERED) LC(MPI_Bsend)(out, n, MPI_INT, dest, mode, WORLD);
    if (mode == READY) LC(MPI_Rsend)(out, n, MPI_INT, dest, mode, WORLD);
}

static void nonblocking_send(enum mode mode, int n, int dest, MPI_Request *request) {
    if (mode == STANDARD) LC(MPI_Isend)(out, n, MPI_INT, dest, mode, WORLD, request);
    if (mode == SYNCHRONOUS) LC(MPI_Issend)(out, n, MPI_INT, dest, mode, WORLD, request);
    if (mode == BUFFERED) LC(MPI_Ibsend)(out, n, MPI_INT, dest, mode, WORLD, request);
    if (mode == READY) LC(MPI_Irsend)(out, n, MPI_INT, dest, mode, WORLD, request);
}

static void persistent_send(enum mode mode, int n, int dest, MPI_Request *request) {
    if (mode == STANDARD) LC(MPI_Send_init)(out, n, MPI_INT, dest, mode, WORLD, request);
    if (mode == SYNCHRONOUS) LC(MPI_Ssend_init)(out, n, MPI_INT, dest, mode, WORLD, request);
    if (mode == BUFFERED) LC(MPI_Bsend_init)(out, n, MPI_INT, dest, mode, WORLD, request);
    if (mode == READY) LC(MPI_Rsend_init)(out, n, MPI_INT, dest, mode, WORLD, request);
}

static int serial; // makes every message differ from the last

static void prepare(int n) {
    serial++;
    for (int i = 0; i < n; i++)
        out[i] = serial * 1000 + rank + 7 * i;
    fill(in, n + 1, -1);
}

static void check_received(int n, int tag, const MPI_Status *status) {
    CHECK_EQ(status->MPI_SOURCE, previous());
    CHECK_EQ(status->MPI_TAG, tag);
    CHECK_EQ(count_in(status, MPI_INT), n);
    for (int i = 0; i < n; i++)
        CHECK_EQ(in[i], serial * 1000 + previous() + 7 * i);
    CHECK_EQ(in[n], -1);
}

static void transient(enum mode mode, int n, int blocking) {
    MPI_Request receive, send = MPI_REQUEST_NULL;
    MPI_Status status;
    prepare(n);
    LC(MPI_Irecv)(in, n + 1, MPI_INT, previous(), mode, WORLD, &receive);
    MPI_Barrier(WORLD); // a ready send needs its receive posted
    if (blocking)
        blocking_send(mode, n, next());
    else
        nonblocking_send(mode, n, next(), &send);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    fill(out, n, -2); // the buffer is ours again
    MPI_Wait(&receive, &status);
    CHECK(send == MPI_REQUEST_NULL && receive == MPI_REQUEST_NULL);
    check_received(n, mode, &status);
}

static void persistent(enum mode mode, int n) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    LC(MPI_Recv_init)(in, n + 1, MPI_INT, previous(), mode, WORLD, &requests[0]);
    persistent_send(mode, n, next(), &requests[1]);
    for (int round = 0; round < 3; round++) {
        prepare(n);
        MPI_Start(&requests[0]);
        MPI_Barrier(WORLD);
        MPI_Startall(1, &requests[1]);
        MPI_Waitall(2, requests, statuses);
        CHECK(requests[0] != MPI_REQUEST_NULL && requests[1] != MPI_REQUEST_NULL);
        check_received(n, mode, &statuses[0]);
    }
    MPI_Wait(&requests[0], &statuses[0]); // inactive: an empty status at once
    CHECK_EQ(statuses[0].MPI_TAG, MPI_ANY_TAG);
    for (int i = 0; i < 2; i++) {
        MPI_Request_free(&requests[i]);
        CHECK_EQ(requests[i], MPI_REQUEST_NULL);
    }
}

static void synchronous_send_waits_for_its_receive(void) {
    MPI_Request send;
    MPI_Status status;
    int done;
    prepare(1);
    nonblocking_send(SYNCHRONOUS, 1, next(), &send);
    MPI_Probe(previous(), SYNCHRONOUS, WORLD, &status);
    MPI_Barrier(WORLD);
    MPI_Test(&send, &done, MPI_STATUS_IGNORE);
    CHECK(!done);
    MPI_Barrier(WORLD);
    LC(MPI_Recv)(in, 1, MPI_INT, previous(), SYNCHRONOUS, WORLD, &status);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
    check_received(1, SYNCHRONOUS, &status);
}

static void buffered_send_needs_no_receive(void) {
    MPI_Status status;
    prepare(LARGE);
    blocking_send(BUFFERED, LARGE, next());
    fill(out, LARGE, -2);
    MPI_Barrier(WORLD);
    LC(MPI_Recv)(in, LARGE, MPI_INT, previous(), BUFFERED, WORLD, &status);
    check_received(LARGE, BUFFERED, &status);
}

static void exchanges(int n) {
    MPI_Status status;
    prepare(n);
    LC(MPI_Sendrecv)(out, n, MPI_INT, next(), 8, in, n + 1, MPI_INT, previous(), 8, WORLD, &status);
    check_received(n, 8, &status);
    prepare(n);
    memcpy(in, out, n * sizeof(int));
    LC(MPI_Sendrecv_replace)(in, n, MPI_INT, next(), 9, previous(), 9, WORLD, &status);
    check_received(n, 9, &status);
}

static void null_process(void) {
    MPI_Request request;
    MPI_Status statuses[2];
    for (enum mode mode = STANDARD; mode < MODES; mode++) {
        blocking_send(mode, 1, MPI_PROC_NULL);
        nonblocking_send(mode, 1, MPI_PROC_NULL, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    in[0] = 5;
    LC(MPI_Recv)(in, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &statuses[0]);
    LC(MPI_Irecv)(in, 1, MPI_INT, MPI_PROC_NULL, 3, WORLD, &request);
    MPI_Wait(&request, &statuses[1]);
    CHECK_EQ(in[0], 5);
    CHECK_EQ(statuses[0].MPI_SOURCE, MPI_PROC_NULL);
    CHECK_EQ(statuses[1].MPI_SOURCE, MPI_PROC_NULL);
    CHECK_EQ(statuses[0].MPI_TAG, MPI_ANY_TAG);
    CHECK_EQ(count_in(&statuses[0], MPI_INT) + count_in(&statuses[1], MPI_INT), 0);
}

// The standard's model, a circular queue, fits these messages. Taking the first
// gap would leave none for the last.
static void buffered_as_in_the_model(void) {
    enum { UNIT = 20000, ROOM = 100, MESSAGES = 5 };
    const int units[MESSAGES] = {60, 25, 20, 10, 70};
    int bytes = ROOM * UNIT * sizeof(int) + MESSAGES * MPI_BSEND_OVERHEAD, received = 0;
    int *data = allocate(ROOM * UNIT * sizeof(int));
    void *buffer = allocate(bytes);
    MPI_Buffer_attach(buffer, bytes);
    for (int sent = 0; received < MESSAGES;) {
        int queued = sent - received;
        if (sent < MESSAGES && queued < (received == 0 ? 2 : 3)) {
            fill(data, units[sent] * UNIT, sent + 1);
            MPI_Bsend(data, units[sent] * UNIT, MPI_INT, 0, sent, MPI_COMM_SELF);
            sent++;
            continue;
        }
        fill(data, ROOM * UNIT, 0);
        MPI_Recv(data, ROOM * UNIT, MPI_INT, 0, received, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        for (int i = 0; i < units[received] * UNIT; i++)
            CHECK_EQ(data[i], received + 1);
        received++;
    }
    MPI_Buffer_detach(&buffer, &bytes);
    free(buffer);
    free(data);
}

int main(void) {
    static char attached[ROOM];
    const int lengths[] = {0, 3, LARGE};
    start();
    LC(MPI_Buffer_attach)(attached, ROOM);
    for (int i = 0; i < LENGTH(lengths); i++) {
        for (enum mode mode = STANDARD; mode < MODES; mode++) {
            transient(mode, lengths[i], 1);
            transient(mode, lengths[i], 0);
            persistent(mode, lengths[i]);
        }
        exchanges(lengths[i]);
    }
    synchronous_send_waits_for_its_receive();
    buffered_send_needs_no_receive();
    null_process();

    void *detached;
    count_t room;
    LC(MPI_Buffer_detach)(&detached, &room);
    CHECK(detached == attached);
    CHECK_EQ(room, ROOM);
    buffered_as_in_the_model();
    return finish();
}
