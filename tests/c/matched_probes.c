// Matched probes and their messages; the nonblocking send-receive.
// ranks: 1 2 3
// build: -DLARGE_COUNT
#include "check.h"

enum { LONG = 300000 };
static int out[LONG], in[LONG];
static const int lengths[] = {0, 1, 500, 5000, LONG};

static void check_in(int n, int value) {
    int wrong = 0;
    for (int i = 0; i < n; i++)
        wrong += in[i] != value;
    CHECK_EQ(wrong, 0);
}

static void a_probed_message_is_set_aside(int n) {
    MPI_Request sends[2], request;
    MPI_Message first, second;
    MPI_Status status;
    int flag = 0, later = 77;
    fill(out, n, rank + n);
    MPI_Isend(out, n, MPI_INT, next(), 5, WORLD, &sends[0]);
    MPI_Issend(&later, 1, MPI_INT, next(), 5, WORLD, &sends[1]);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, &status);
    CHECK(status.MPI_SOURCE == previous() && status.MPI_TAG == 5 && count_in(&status, MPI_INT) == n);
    while (!flag)
        MPI_Improbe(previous(), 5, WORLD, &flag, &second, &status);
    CHECK_EQ(count_in(&status, MPI_INT), 1);
    MPI_Iprobe(previous(), 5, WORLD, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    LC(MPI_Imrecv)(in, 1, MPI_INT, &second, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(second == MPI_MESSAGE_NULL && in[0] == 77);
    LC(MPI_Mrecv)(in, LONG, MPI_INT, &first, &status);
    CHECK(first == MPI_MESSAGE_NULL && status.MPI_SOURCE == previous() && count_in(&status, MPI_INT) == n);
    check_in(n, previous() + n);
    MPI_Waitall(2, sends, MPI_STATUSES_IGNORE);
    MPI_Barrier(WORLD);
}

static void no_process(void) {
    MPI_Message message;
    MPI_Request request;
    MPI_Status status;
    int flag;
    MPI_Mprobe(MPI_PROC_NULL, 1, WORLD, &message, &status);
    CHECK(message == MPI_MESSAGE_NO_PROC && status.MPI_SOURCE == MPI_PROC_NULL);
    LC(MPI_Mrecv)(in, 1, MPI_INT, &message, &status);
    CHECK(message == MPI_MESSAGE_NULL && status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG);
    MPI_Improbe(MPI_PROC_NULL, 1, WORLD, &flag, &message, &status);
    CHECK(flag && message == MPI_MESSAGE_NO_PROC);
    LC(MPI_Imrecv)(in, 1, MPI_INT, &message, &request);
    MPI_Wait(&request, &status);
    CHECK(status.MPI_SOURCE == MPI_PROC_NULL && count_in(&status, MPI_INT) == 0);
}

// The truncation is fatal unless the freed communicator's handler still applies.
static void a_message_outlives_its_communicator(void) {
    MPI_Comm comm;
    MPI_Message message;
    MPI_Comm_dup(MPI_COMM_SELF, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Send((int[]){8, 9}, 2, MPI_INT, 0, 0, comm);
    MPI_Mprobe(0, 0, comm, &message, MPI_STATUS_IGNORE);
    for (int i = 0; i < 1000; i++) {
        MPI_Comm_free(&comm);
        MPI_Comm_dup(MPI_COMM_SELF, &comm);
    }
    MPI_Comm_free(&comm);
    MPI_Request request;
    LC(MPI_Imrecv)(in, 1, MPI_INT, &message, &request);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_EQ(in[0], 8);
}

static void exchange(int n) {
    MPI_Request request;
    MPI_Status status;
    fill(out, n, rank);
    fill(in, n, -1);
    LC(MPI_Isendrecv)(out, n, MPI_INT, next(), 1, in, LONG, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &request);
    MPI_Wait(&request, &status);
    CHECK(status.MPI_SOURCE == previous() && status.MPI_TAG == 1 && count_in(&status, MPI_INT) == n);
    check_in(n, previous());
    LC(MPI_Isendrecv_replace)(in, n, MPI_INT, previous(), 2, next(), 2, WORLD, &request);
    MPI_Wait(&request, &status);
    CHECK(status.MPI_SOURCE == next() && count_in(&status, MPI_INT) == n);
    check_in(n, rank);
}

static void cancelled_exchange(void) {
    MPI_Request request;
    MPI_Status status;
    int flag;
    LC(MPI_Isendrecv)(out, LONG, MPI_INT, next(), 3, in, 1, MPI_INT, previous(), 4, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
}

static void bad_input(void) {
    MPI_Message message = MPI_MESSAGE_NULL, copy;
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    CHECK_CLASS(LC(MPI_Mrecv)(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Mprobe(size, 0, WORLD, &message, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_SELF);
    MPI_Mprobe(0, 0, MPI_COMM_SELF, &message, MPI_STATUS_IGNORE);
    copy = message;
    CHECK_CLASS(LC(MPI_Mrecv)(in, -1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_ERR_COUNT);
    CHECK_CLASS(LC(MPI_Mrecv)(in, 1, MPI_INT, &message, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_CLASS(LC(MPI_Imrecv)(in, 1, MPI_INT, &copy, &request), MPI_ERR_REQUEST);
    CHECK_CLASS(LC(MPI_Isendrecv)(out, 1, MPI_INT, 0, -5, in, 1, MPI_INT, 0, 0, WORLD, &request), MPI_ERR_TAG);
    CHECK_CLASS(LC(MPI_Isendrecv_replace)(in, 1, MPI_INT, 0, 0, size, 0, WORLD, &request), MPI_ERR_RANK);
}

int main(void) {
    start();
    for (int i = 0; i < LENGTH(lengths); i++)
        a_probed_message_is_set_aside(lengths[i]);
    no_process();
    a_message_outlives_its_communicator();
    for (int i = 0; i < LENGTH(lengths); i++)
        exchange(lengths[i]);
    cancelled_exchange();
    bad_input();
    return finish();
}
