// A million messages and requests of each kind leave memory flat.
// ranks: 1
// alone: yes
// peers: no
// repeat: no
#include "check.h"

#define SELF MPI_COMM_SELF
static int out, in;

static int query(void *state, MPI_Status *status) { return (void)state, (void)status, MPI_SUCCESS; }
static int release(void *state) { return (void)state, in = out, MPI_SUCCESS; }
static int cancel(void *state, int complete) { return (void)state, (void)complete, MPI_SUCCESS; }

static void generalized(void) {
    MPI_Request request;
    MPI_Grequest_start(query, release, cancel, NULL, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void buffered_and_probed(void) {
    MPI_Message message;
    MPI_Bsend(&out, 1, MPI_INT, 0, 0, SELF);
    MPI_Mprobe(0, 0, SELF, &message, MPI_STATUS_IGNORE);
    MPI_Mrecv(&in, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Buffer_flush();
}

static void exchange(void) {
    MPI_Request request;
    in = out;
    MPI_Isendrecv_replace(&in, 1, MPI_INT, 0, 0, 0, 0, SELF, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void partitioned(void) {
    MPI_Request r[2];
    MPI_Psend_init(&out, 1, 1, MPI_INT, 0, out, SELF, MPI_INFO_NULL, &r[0]);
    MPI_Precv_init(&in, 1, 1, MPI_INT, 0, out, SELF, MPI_INFO_NULL, &r[1]);
    MPI_Startall(2, r);
    MPI_Pready(0, r[0]);
    MPI_Waitall(2, r, MPI_STATUSES_IGNORE);
    MPI_Request_free(&r[0]);
    MPI_Request_free(&r[1]);
}

static long peak_after(void (*cycle)(void), int times) {
    for (out = 1; out <= times; out++)
        cycle();
    CHECK_EQ(in, times);
    return peak_bytes();
}

int main(void) {
    start();
    MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0);
    void (*const cycles[])(void) = {partitioned, generalized, buffered_and_probed, exchange};
    for (int i = 0; i < LENGTH(cycles); i++) {
        long warm = peak_after(cycles[i], 200000);
        CHECK(peak_after(cycles[i], 1000000) < warm + 6000000);
    }
    return finish();
}
