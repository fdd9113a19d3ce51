// MPI_T's performance variables, against traffic of known size.
// ranks: 2
// env: GOMPI_SINGLE_COPY=0
// peers: no
// needs: shm
#include "check.h"

#define OK(call) CHECK_EQ(call, MPI_SUCCESS)

static MPI_T_pvar_session session;

static MPI_T_pvar_handle meter(const char *name, int class) {
    int index, count, got_class, readonly, continuous, atomic, level = class == MPI_T_PVAR_CLASS_LEVEL;
    MPI_Datatype type;
    MPI_T_pvar_handle handle;
    OK(MPI_T_pvar_get_index(name, class, &index));
    OK(MPI_T_pvar_get_info(index, NULL, NULL, NULL, &got_class, &type, NULL, NULL, NULL, NULL, &readonly, &continuous, &atomic));
    CHECK(got_class == class && readonly == level && continuous == level && atomic == !level);
    CHECK_EQ(type, level ? MPI_UNSIGNED : MPI_UNSIGNED_LONG_LONG);
    OK(MPI_T_pvar_handle_alloc(session, index, NULL, &handle, &count));
    CHECK_EQ(count, 1);
    return handle;
}

static long long sum(MPI_T_pvar_handle handle) {
    unsigned long long value = -1;
    OK(MPI_T_pvar_read(session, handle, &value));
    return value;
}

static int level(MPI_T_pvar_handle handle) {
    unsigned value[2] = {-1, 77};
    OK(MPI_T_pvar_read(session, handle, value));
    CHECK_EQ(value[1], 77);
    return value[0];
}

// Rank 0 sends and gets a byte back, so nothing reaches it that it has not asked for.
static void round_trip(int bytes) {
    static char data[1 << 20];
    if (rank == 0) MPI_Send(data, bytes, MPI_CHAR, 1, 0, WORLD);
    MPI_Recv(data, sizeof data, MPI_CHAR, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(data, 1, MPI_CHAR, 0, 0, WORLD);
}

static void queues(void) {
    MPI_T_pvar_handle posted = meter("posted_recvq_length", MPI_T_PVAR_CLASS_LEVEL);
    MPI_T_pvar_handle unexpected = meter("unexpected_recvq_length", MPI_T_PVAR_CLASS_LEVEL);
    MPI_Request requests[5];
    for (int i = 0; i < 3; i++) MPI_Irecv(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF, &requests[i]);
    for (int i = 3; i < 5; i++) MPI_Isend(NULL, 0, MPI_INT, 0, 2, MPI_COMM_SELF, &requests[i]);
    CHECK_EQ(level(posted), 3);
    CHECK_EQ(level(unexpected), 2);
    for (int i = 0; i < 3; i++) MPI_Send(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF);
    for (int i = 3; i < 5; i++) MPI_Recv(NULL, 0, MPI_INT, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE);
    MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
    CHECK(level(posted) == 0 && level(unexpected) == 0);

    unsigned value = 0;
    CHECK_EQ(MPI_T_pvar_start(session, posted), MPI_T_ERR_PVAR_NO_STARTSTOP);
    CHECK_EQ(MPI_T_pvar_reset(session, posted), MPI_T_ERR_PVAR_NO_WRITE);
    CHECK_EQ(MPI_T_pvar_write(session, posted, &value), MPI_T_ERR_PVAR_NO_WRITE);
    CHECK_EQ(MPI_T_pvar_readreset(session, posted, &value), MPI_T_ERR_PVAR_NO_WRITE);
    CHECK_EQ(MPI_T_pvar_read(session, MPI_T_PVAR_ALL_HANDLES, &value), MPI_T_ERR_INVALID_HANDLE);
    CHECK_EQ(MPI_T_pvar_read(MPI_T_PVAR_SESSION_NULL, posted, &value), MPI_T_ERR_INVALID_SESSION);
    OK(MPI_T_pvar_handle_free(session, &posted));
    CHECK(posted == MPI_T_PVAR_HANDLE_NULL);
}

int main(void) {
    int n;
    OK(MPI_T_init_thread(MPI_THREAD_SINGLE, &n));
    OK(MPI_T_pvar_session_create(&session));
    CHECK_EQ(MPI_T_pvar_get_index("shm_bytes_sent", MPI_T_PVAR_CLASS_TIMER, &n), MPI_T_ERR_INVALID_NAME);
    MPI_T_pvar_handle sent = meter("shm_messages_sent", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle received = meter("shm_messages_received", MPI_T_PVAR_CLASS_COUNTER);
    MPI_T_pvar_handle out = meter("shm_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle in = meter("shm_bytes_received", MPI_T_PVAR_CLASS_AGGREGATE);
    MPI_T_pvar_handle total = meter("shm_bytes_sent", MPI_T_PVAR_CLASS_AGGREGATE);
    OK(MPI_T_pvar_start(session, total));
    start();
    if (rank == 0) queues();
    round_trip(5);
    CHECK_EQ(sum(out), 0);

    OK(MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES));
    const int sizes[] = {0, 8, 3000, 40000, 1 << 20};
    long long bytes = 0;
    for (int i = 0; i < 50; i++) {
        round_trip(sizes[i % 5]);
        bytes += sizes[i % 5];
        CHECK_EQ(sum(rank == 0 ? out : in), bytes);
        CHECK_EQ(sum(rank == 0 ? in : out), i + 1);
        CHECK_EQ(sum(sent), i + 1);
        if (rank == 0) CHECK_EQ(sum(received), i + 1);
    }

    unsigned long long value = 1000;
    OK(MPI_T_pvar_stop(session, sent));
    round_trip(1);
    CHECK_EQ(sum(sent), 50);
    OK(MPI_T_pvar_write(session, sent, &value));
    OK(MPI_T_pvar_start(session, sent));
    round_trip(1);
    OK(MPI_T_pvar_readreset(session, sent, &value));
    CHECK_EQ(value, 1001);
    round_trip(1);
    CHECK_EQ(sum(sent), 1);
    OK(MPI_T_pvar_reset(session, out));
    CHECK_EQ(sum(out), 0);

    MPI_Finalize();
    CHECK(sum(total) >= (rank == 0 ? bytes + 8 : 54));
    OK(MPI_T_pvar_reset(session, MPI_T_PVAR_ALL_HANDLES));
    CHECK_EQ(sum(total), 0);
    OK(MPI_T_pvar_session_free(&session));
    CHECK(session == MPI_T_PVAR_SESSION_NULL);
    OK(MPI_T_finalize());
    return finish();
}
