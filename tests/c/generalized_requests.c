// Generalized requests, looking at requests without completing them, and a status's accessors.
// ranks: 1
// flags: -pthread
#include "check.h"
#include <pthread.h>

struct state {
    int queries, frees, cancels, was_complete;
    int query_code, free_code, cancel_code;
};

static int query(void *extra, MPI_Status *status) {
    struct state *s = extra;
    s->queries++;
    MPI_Status_set_source(status, 3);
    MPI_Status_set_tag(status, 7);
    MPI_Status_set_elements(status, MPI_INT, 5);
    MPI_Status_set_cancelled(status, s->cancels > 0);
    return s->query_code;
}

static int release(void *extra) {
    struct state *s = extra;
    s->frees++;
    return s->free_code;
}

static int cancel(void *extra, int complete) {
    struct state *s = extra;
    s->cancels++;
    s->was_complete = complete;
    return s->cancel_code;
}

static MPI_Request begin(struct state *s) {
    MPI_Request request;
    *s = (struct state){0};
    MPI_Grequest_start(query, release, cancel, s, &request);
    return request;
}

enum { WAIT, WAITALL, WAITANY, WAITSOME, TEST, TESTALL, TESTANY, TESTSOME, LOOK, LOOKALL, LOOKANY, LOOKSOME, WAYS };

// Tries the second of two requests, the first being null, and sets *done.
static int attempt(int way, MPI_Request r[2], MPI_Status *status, int *done) {
    MPI_Status both[2];
    int code, index = 1, indices[2] = {1};
    *done = 1;
    switch (way) {
    case WAIT: return MPI_Wait(&r[1], status);
    case TEST: return MPI_Test(&r[1], done, status);
    case LOOK: return MPI_Request_get_status(r[1], done, status);
    case WAITANY: code = MPI_Waitany(2, r, &index, status); break;
    case TESTANY: code = MPI_Testany(2, r, &index, done, status); break;
    case LOOKANY: code = MPI_Request_get_status_any(2, r, &index, done, status); break;
    case WAITALL: code = MPI_Waitall(2, r, both); break;
    case TESTALL: code = MPI_Testall(2, r, done, both); break;
    case LOOKALL: code = MPI_Request_get_status_all(2, r, done, both); break;
    case WAITSOME: code = MPI_Waitsome(2, r, done, indices, both); break;
    case TESTSOME: code = MPI_Testsome(2, r, done, indices, both); break;
    default: code = MPI_Request_get_status_some(2, r, done, indices, both);
    }
    CHECK(index == (*done || way % 4 != WAITANY ? 1 : MPI_UNDEFINED) && indices[0] == 1);
    if (*done && way % 2 == 1) {
        *status = both[way % 4 == WAITALL];
        CHECK(code == MPI_SUCCESS || code == MPI_ERR_IN_STATUS);
        return code == MPI_SUCCESS ? code : status->MPI_ERROR;
    }
    return code;
}

static void every_way(int way, int query_code, int free_code) {
    struct state s;
    MPI_Request r[2] = {MPI_REQUEST_NULL, begin(&s)};
    MPI_Status status;
    int done, looks = way >= LOOK;
    s.query_code = query_code, s.free_code = free_code;
    if (way >= TEST) {
        attempt(way, r, &status, &done);
        CHECK(!done && s.queries == 0);
    }
    MPI_Grequest_complete(r[1]);
    CHECK_EQ(attempt(way, r, &status, &done), query_code || looks ? query_code : free_code);
    CHECK(done == 1 && status.MPI_SOURCE == 3 && status.MPI_TAG == 7 && count_in(&status, MPI_INT) == 5);
    CHECK(s.queries == 1 && s.frees == !looks && (r[1] != MPI_REQUEST_NULL) == looks);
    if (looks) {
        CHECK_EQ(MPI_Request_free(&r[1]), free_code);
        CHECK(s.queries == 1 && s.frees == 1 && r[1] == MPI_REQUEST_NULL);
    }
}

static void freed_first(void) {
    struct state s;
    MPI_Request request = begin(&s), copy = request;
    MPI_Request_free(&request);
    CHECK(request == MPI_REQUEST_NULL && s.frees == 0);
    s.free_code = MPI_ERR_IO;
    CHECK_EQ(MPI_Grequest_complete(copy), MPI_ERR_IO);
    CHECK(s.frees == 1 && s.queries == 0);
    CHECK_CLASS(MPI_Grequest_complete(copy), MPI_ERR_REQUEST);
}

static void cancelling(void) {
    struct state s;
    MPI_Request request = begin(&s);
    MPI_Status status;
    int flag;
    MPI_Cancel(&request);
    CHECK(s.cancels == 1 && !s.was_complete);
    MPI_Grequest_complete(request);
    CHECK_CLASS(MPI_Grequest_complete(request), MPI_ERR_REQUEST);
    s.cancel_code = MPI_ERR_IO;
    CHECK_EQ(MPI_Cancel(&request), MPI_ERR_IO);
    CHECK(s.cancels == 2 && s.was_complete);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    CHECK(flag);
}

static void *complete(void *request) {
    MPI_Grequest_complete(*(MPI_Request *)request);
    return NULL;
}

static void from_another_thread(void) {
    for (int i = 0; i < 200; i++) {
        struct state s;
        MPI_Request r[2] = {MPI_REQUEST_NULL, begin(&s)}, copy = r[1];
        MPI_Status status;
        pthread_t thread;
        int done;
        CHECK_EQ(pthread_create(&thread, NULL, complete, &copy), 0);
        attempt(i % TEST, r, &status, &done);
        CHECK(s.queries == 1 && s.frees == 1);
        pthread_join(thread, NULL);
    }
}

static void looking_at_receives(void) {
    MPI_Request r[2] = {MPI_REQUEST_NULL};
    MPI_Status status;
    int value, done, index;
    MPI_Recv_init(&value, 1, MPI_INT, 0, 9, WORLD, &r[1]);
    MPI_Request_get_status_any(2, r, &index, &done, &status);
    CHECK(done && index == MPI_UNDEFINED && status.MPI_TAG == MPI_ANY_TAG);
    MPI_Request_get_status_some(2, r, &done, (int[2]){0}, MPI_STATUSES_IGNORE);
    CHECK_EQ(done, MPI_UNDEFINED);
    MPI_Start(&r[1]);
    CHECK_CLASS(MPI_Grequest_complete(r[1]), MPI_ERR_REQUEST);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, 0, 9, WORLD);
    for (int way = WAYS - 1; way >= TESTSOME; way--) {
        CHECK_CLASS(attempt(way, r, &status, &done), MPI_ERR_TRUNCATE);
        CHECK(done == 1 && status.MPI_TAG == 9);
    }
    MPI_Request_free(&r[1]);
}

static void accessors(void) {
    MPI_Status status = {0};
    int got[3];
    MPI_Status_set_source(&status, 4);
    MPI_Status_set_tag(&status, 5);
    MPI_Status_set_error(&status, MPI_ERR_IO);
    CHECK(status.MPI_SOURCE == 4 && status.MPI_TAG == 5 && status.MPI_ERROR == MPI_ERR_IO);
    MPI_Status_get_source(&status, &got[0]);
    MPI_Status_get_tag(&status, &got[1]);
    MPI_Status_get_error(&status, &got[2]);
    CHECK_LIST(got, 4, 5, MPI_ERR_IO);
    CHECK_CLASS(MPI_Status_get_tag(MPI_STATUS_IGNORE, got), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Status_set_tag(NULL, 1), MPI_ERR_ARG);
}

int main(void) {
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int way = 0; way < WAYS; way++) {
        every_way(way, MPI_SUCCESS, MPI_SUCCESS);
        every_way(way, MPI_ERR_IO, MPI_SUCCESS);
        every_way(way, MPI_SUCCESS, MPI_ERR_QUOTA);
    }
    freed_first();
    cancelling();
    from_another_thread();
    looking_at_receives();
    accessors();
    return finish();
}
