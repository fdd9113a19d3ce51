// Partitioned transfers.
// ranks: 1 2 3
// flags: -pthread
#include "check.h"
#include <pthread.h>

enum { TOTAL = 16 * 9 * 5 * 7 * 20, THREADS = 4 };
static int out[2 * TOTAL], in[2 * TOTAL];
static MPI_Request send, receive;

// A datatype of n ints, each at the start of step ints.
static MPI_Datatype spaced(int n, int step) {
    MPI_Datatype vector, type;
    MPI_Type_vector(n, 1, step, MPI_INT, &vector);
    MPI_Type_create_resized(vector, 0, n * step * sizeof(int), &type);
    MPI_Type_commit(&type);
    MPI_Type_free(&vector);
    return type;
}

static void pair_up(int sent, int send_step, int received, int receive_step) {
    MPI_Datatype from = spaced(2, send_step), to = spaced(5, receive_step);
    MPI_Psend_init(out, sent, TOTAL / sent / 2, from, next(), 3, WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, received, TOTAL / received / 5, to, previous(), 3, WORLD, MPI_INFO_NULL, &receive);
    MPI_Type_free(&from);
    MPI_Type_free(&to);
}

static void begin_round(int round, int step) {
    fill(in, 2 * TOTAL, -1);
    for (int i = 0; i < TOTAL; i++)
        out[i * step] = i + round;
    MPI_Startall(2, (MPI_Request[]){send, receive});
}

static int wrong_in(int first, int n, int round, int step) {
    int wrong = 0;
    for (int i = first; i < first + n; i++)
        wrong += in[i * step] != i + round || (step == 2 && in[i * step + 1] != -1);
    return wrong;
}

static void end_round(int round, int step) {
    MPI_Status status = {.MPI_ERROR = 99};
    MPI_Waitall(1, &receive, &status);
    CHECK(status.MPI_SOURCE == previous() && status.MPI_TAG == 3 && status.MPI_ERROR == MPI_SUCCESS);
    CHECK_EQ(count_in(&status, MPI_INT), TOTAL);
    CHECK_EQ(wrong_in(0, TOTAL, round, step), 0);
    MPI_Wait(&send, MPI_STATUS_IGNORE);
}

static void await_partition(int partition) {
    for (int flag = 0; !flag;)
        MPI_Parrived(receive, partition, &flag);
}

static void part(void) {
    MPI_Request_free(&send);
    MPI_Request_free(&receive);
}

static void shapes(int sent, int send_step, int received, int receive_step) {
    int *list = allocate(sent * sizeof *list), each = TOTAL / received, wrong = 0;
    pair_up(sent, send_step, received, receive_step);
    begin_round(0, send_step);
    MPI_Pready_range(0, sent - 1, send);
    end_round(0, receive_step);

    begin_round(1, send_step);
    for (int i = sent - 1; i >= 0; i--)
        MPI_Pready(i, send);
    for (int i = 0; i < received; i++) {
        await_partition(i);
        wrong += wrong_in(i * each, each, 1, receive_step);
    }
    CHECK_EQ(wrong, 0);
    end_round(1, receive_step);

    begin_round(2, send_step);
    for (int parity = 0; parity < 2; parity++) {
        int n = 0;
        for (int i = parity; i < sent; i += 2)
            list[n++] = i;
        MPI_Pready_list(n, list, send);
    }
    end_round(2, receive_step);
    part();
    free(list);
}

static void a_partition_leaves_early(int partitions) {
    int flag;
    pair_up(partitions, 1, partitions, 1);
    begin_round(0, 1);
    MPI_Pready(0, send);
    await_partition(0);
    CHECK_EQ(wrong_in(0, TOTAL / partitions, 0, 1), 0);
    MPI_Parrived(receive, 1, &flag);
    CHECK(!flag);
    MPI_Barrier(WORLD);
    MPI_Pready_range(1, partitions - 1, send);
    end_round(0, 1);
    part();
}

static void *mark_share(void *first) {
    for (int i = *(int *)first; i < 5040; i += THREADS)
        MPI_Pready(i, send);
    return NULL;
}

static void from_many_threads(void) {
    pthread_t threads[THREADS];
    int firsts[THREADS];
    pair_up(5040, 1, 9, 2);
    for (int round = 0; round < 5; round++) {
        begin_round(round, 1);
        for (int i = 0; i < THREADS; i++) {
            firsts[i] = i;
            CHECK_EQ(pthread_create(&threads[i], NULL, mark_share, &firsts[i]), 0);
        }
        end_round(round, 2);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
    }
    part();
}

// Pairs match as they were made, a freed one included, and no ordinary receive sees them.
static void matching(void) {
    MPI_Request requests[6], ordinary;
    int values[3] = {10, 11, 12}, got[3] = {0}, stray, flag;
    MPI_Irecv(&stray, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &ordinary);
    for (int i = 0; i < 3; i++)
        MPI_Precv_init(&got[i], 1, 1, MPI_INT, previous(), 0, WORLD, MPI_INFO_NULL, &requests[i]);
    MPI_Request_free(&requests[0]);
    for (int i = 0; i < 3; i++)
        MPI_Psend_init(&values[i], 1, 1, MPI_INT, next(), 0, WORLD, MPI_INFO_NULL, &requests[3 + i]);
    MPI_Request_free(&requests[3]);
    for (int i = 2; i > 0; i--) {
        MPI_Start(&requests[3 + i]);
        MPI_Pready(0, requests[3 + i]);
    }
    MPI_Startall(2, &requests[1]);
    MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
    CHECK_LIST(got, 0, 11, 12);
    MPI_Test(&ordinary, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Cancel(&ordinary);
    MPI_Wait(&ordinary, MPI_STATUS_IGNORE);
    for (int i = 0; i < 6; i++)
        if (requests[i] != MPI_REQUEST_NULL)
            MPI_Request_free(&requests[i]);
}

static void lengths(int peers, int sent, int room, int want_class) {
    MPI_Status status;
    MPI_Psend_init(out, 2, sent, MPI_INT, peers ? next() : MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &send);
    MPI_Precv_init(in, 2, room, MPI_INT, peers ? previous() : MPI_PROC_NULL, 0, WORLD, MPI_INFO_NULL, &receive);
    for (int round = 0; round < 2; round++) {
        int n = peers * 2 * (sent < room ? sent : room);
        begin_round(round, 1);
        MPI_Pready(1, send);
        MPI_Pready(0, send);
        await_partition(1);
        CHECK_CLASS(MPI_Wait(&receive, &status), want_class);
        CHECK(count_in(&status, MPI_INT) == n && wrong_in(0, n, round, 1) == 0 && in[n] == -1);
        CHECK_CLASS(MPI_Wait(&send, MPI_STATUS_IGNORE), MPI_SUCCESS);
    }
    part();
}

static void bad_input(void) {
    int flag;
    CHECK_CLASS(MPI_Psend_init(out, -1, 1, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &send), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Psend_init(out, 1 << 30, 1LL << 40, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &send), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_Precv_init(in, 1, 1, MPI_INT, size, 0, WORLD, MPI_INFO_NULL, &receive), MPI_ERR_RANK);
    pair_up(4, 1, 4, 1);
    CHECK_CLASS(MPI_Pready(0, send), MPI_ERR_REQUEST);
    begin_round(0, 1);
    CHECK_CLASS(MPI_Pready(0, receive), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Parrived(send, 0, &flag), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Parrived(receive, 4, &flag), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready(4, send), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready_range(2, 1, send), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pready_list(3, (int[]){0, 1, 0}, send), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Request_free(&send), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Cancel(&receive), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Pready_range(0, 3, send), MPI_SUCCESS);
    CHECK_CLASS(MPI_Pready_range(0, 3, send), MPI_ERR_ARG);
    end_round(0, 1);
    part();
}

int main(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    start();
    const int counts[][2] = {{1, 1}, {7, 9}, {25, 1}, {1, 16}, {10080, 7}, {16, 10080}};
    for (int i = 0; i < LENGTH(counts); i++)
        for (int steps = 0; steps < 4; steps++)
            shapes(counts[i][0], 1 + steps % 2, counts[i][1], 1 + steps / 2);
    a_partition_leaves_early(2);
    a_partition_leaves_early(10080);
    from_many_threads();
    matching();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lengths(0, 5, 5, MPI_SUCCESS);
    lengths(1, 0, 0, MPI_SUCCESS);
    lengths(1, 3, 5, MPI_SUCCESS);
    lengths(1, 5, 2, MPI_ERR_TRUNCATE);
    lengths(1, 30000, 2000, MPI_ERR_TRUNCATE);
    bad_input();
    return finish();
}
