// The wait and test calls, probing, cancelling and freeing requests.
// ranks: 1 2 3
#include "check.h"

enum { N = 4 };
static MPI_Request requests[N];
static MPI_Status statuses[N];
static int values[N];

// Request i receives tag i. No message is on its way until release.
static void post(void) {
    fill(values, N, -1);
    for (int i = 0; i < N; i++)
        MPI_Irecv(&values[i], 1, MPI_INT, previous(), i, WORLD, &requests[i]);
}

static void release(int tag) {
    int value = 100 * rank + tag;
    MPI_Barrier(WORLD);
    MPI_Send(&value, 1, MPI_INT, next(), tag, WORLD);
}

static void check_finished(int i, const MPI_Status *status) {
    CHECK_EQ(requests[i], MPI_REQUEST_NULL);
    CHECK_EQ(values[i], 100 * previous() + i);
    CHECK_EQ(status->MPI_TAG, i);
    CHECK_EQ(status->MPI_SOURCE, previous());
}

static void nothing_is_done(void) {
    int flag, index, n, indices[N];
    MPI_Test(&requests[0], &flag, statuses);
    CHECK(!flag);
    MPI_Request_get_status(requests[0], &flag, statuses);
    CHECK(!flag);
    MPI_Testany(N, requests, &index, &flag, statuses);
    CHECK(!flag && index == MPI_UNDEFINED);
    MPI_Testsome(N, requests, &n, indices, statuses);
    CHECK_EQ(n, 0);
    MPI_Testall(N, requests, &flag, statuses);
    CHECK(!flag);
}

static void one_at_a_time(void) {
    int flag, index, n, indices[N];
    release(2);
    MPI_Waitany(N, requests, &index, statuses);
    CHECK_EQ(index, 2);
    check_finished(2, statuses);

    release(3);
    do MPI_Testany(N, requests, &index, &flag, statuses); while (!flag);
    CHECK_EQ(index, 3);
    check_finished(3, statuses);

    release(1);
    MPI_Waitsome(N, requests, &n, indices, statuses);
    CHECK(n == 1 && indices[0] == 1);
    check_finished(1, statuses);

    release(0);
    do MPI_Testsome(N, requests, &n, indices, statuses); while (n == 0);
    CHECK(n == 1 && indices[0] == 0);
    check_finished(0, statuses);
}

static void all_are_null(void) {
    int flag, index, n, indices[N];
    MPI_Waitany(N, requests, &index, statuses);
    CHECK_EQ(index, MPI_UNDEFINED);
    MPI_Testany(N, requests, &index, &flag, statuses);
    CHECK(flag && index == MPI_UNDEFINED);
    MPI_Waitsome(N, requests, &n, indices, statuses);
    CHECK_EQ(n, MPI_UNDEFINED);
    MPI_Testsome(N, requests, &n, indices, statuses);
    CHECK_EQ(n, MPI_UNDEFINED);
    memset(statuses, 0x55, sizeof statuses);
    MPI_Waitall(N, requests, statuses);
    for (int i = 0; i < N; i++) {
        CHECK(statuses[i].MPI_SOURCE == MPI_ANY_SOURCE && statuses[i].MPI_TAG == MPI_ANY_TAG);
        CHECK_EQ(count_in(&statuses[i], MPI_INT), 0);
    }
}

static void all_at_once(void) {
    int flag;
    post();
    release(0);
    do MPI_Request_get_status(requests[0], &flag, statuses); while (!flag);
    CHECK_EQ(statuses[0].MPI_TAG, 0);
    MPI_Testall(N, requests, &flag, statuses);
    CHECK(!flag && requests[0] != MPI_REQUEST_NULL); // all or none
    for (int i = 1; i < N; i++)
        release(i);
    do MPI_Testall(N, requests, &flag, statuses); while (!flag);
    for (int i = 0; i < N; i++)
        check_finished(i, &statuses[i]);
}

static void probing(int n) {
    int flag, *out = allocate(n * sizeof(int)), *in = allocate(n * sizeof(int));
    MPI_Status status;
    MPI_Request send;
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, &status);
    CHECK(!flag);
    MPI_Barrier(WORLD);
    fill(out, n, rank);
    MPI_Isend(out, n, MPI_INT, next(), 7, WORLD, &send);
    do MPI_Iprobe(MPI_ANY_SOURCE, 7, WORLD, &flag, &status); while (!flag);
    CHECK_EQ(status.MPI_SOURCE, previous());
    MPI_Probe(previous(), MPI_ANY_TAG, WORLD, &status);
    CHECK_EQ(status.MPI_TAG, 7);
    CHECK_EQ(count_in(&status, MPI_INT), n);
    CHECK_EQ(count_in(&status, MPI_DOUBLE), MPI_UNDEFINED); // n is odd
    MPI_Recv(in, n, MPI_INT, previous(), 7, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(in[n - 1], previous());
    do MPI_Test(&send, &flag, MPI_STATUS_IGNORE); while (!flag);
    MPI_Probe(MPI_PROC_NULL, 7, WORLD, &status);
    CHECK_EQ(status.MPI_SOURCE, MPI_PROC_NULL);
    free(out);
    free(in);
}

static void cancelling(void) {
    int flag, ignored = -1;
    MPI_Request cancelled;
    MPI_Irecv(&ignored, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &cancelled);
    post();
    MPI_Cancel(&cancelled);
    MPI_Wait(&cancelled, statuses);
    MPI_Test_cancelled(statuses, &flag);
    CHECK(flag);

    for (int i = 0; i < N; i++)
        release(i);
    do MPI_Request_get_status(requests[0], &flag, MPI_STATUS_IGNORE); while (!flag);
    MPI_Cancel(&requests[0]); // too late
    MPI_Waitall(N, requests, statuses);
    MPI_Test_cancelled(statuses, &flag);
    CHECK(!flag);
    check_finished(0, statuses);
    CHECK_EQ(ignored, -1);
}

static void freed_send_still_arrives(void) {
    enum { LARGE = 100000 };
    static int out[LARGE], in[LARGE];
    MPI_Request send;
    fill(out, LARGE, rank + 1);
    MPI_Isend(out, LARGE, MPI_INT, next(), 9, WORLD, &send);
    MPI_Request_free(&send);
    CHECK_EQ(send, MPI_REQUEST_NULL);
    MPI_Recv(in, LARGE, MPI_INT, previous(), 9, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(in[LARGE - 1], previous() + 1);
    MPI_Barrier(WORLD); // only this tells the sender that it has
}

// Only an empty status, or a call that fails with MPI_ERR_IN_STATUS, sets MPI_ERROR.
static void error_field_is_kept(int n) {
    enum { MARK = 12345, WAYS = 5 };
    int flag, index, *out = allocate(n * sizeof(int)), *in = allocate(n * sizeof(int));
    for (int way = 0; way < WAYS; way++) {
        MPI_Request send;
        MPI_Status status = {.MPI_ERROR = MARK};
        MPI_Send_init(out, n, MPI_INT, next(), 8, WORLD, &send);
        MPI_Start(&send);
        MPI_Recv(in, n, MPI_INT, previous(), 8, WORLD, &status);
        for (int active = 1; active >= 0; active--) {
            switch (way) {
            case 0: MPI_Wait(&send, &status); break;
            case 1: MPI_Waitall(1, &send, &status); break;
            case 2: MPI_Waitany(1, &send, &index, &status); break;
            case 3: do MPI_Test(&send, &flag, &status); while (!flag); break;
            default: do MPI_Testany(1, &send, &index, &flag, &status); while (!flag);
            }
            CHECK_EQ(status.MPI_ERROR, active ? MARK : MPI_SUCCESS);
        }
        MPI_Request_free(&send);
    }
    free(out);
    free(in);
}

int main(void) {
    start();
    post();
    nothing_is_done();
    one_at_a_time();
    all_are_null();
    all_at_once();
    probing(1);
    probing(100001);
    cancelling();
    freed_send_still_arrives();
    error_field_is_kept(1);
    error_field_is_kept(100000);
    return finish();
}
