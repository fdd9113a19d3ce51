// Error handlers: which one runs, with what, and how long it lives.
// ranks: 1 2
#include "check.h"

static int calls, last_code;
static MPI_Comm last_comm;

static void note_error(MPI_Comm *comm, int *code, ...) {
    calls++;
    last_comm = *comm;
    last_code = *code;
}

static void check_handler(MPI_Comm comm, MPI_Errhandler want) {
    MPI_Errhandler got;
    MPI_Comm_get_errhandler(comm, &got);
    CHECK_EQ(got, want);
    MPI_Errhandler_free(&got);
    CHECK_EQ(got, MPI_ERRHANDLER_NULL);
}

static void strings(int code) {
    char text[MPI_MAX_ERROR_STRING], other[MPI_MAX_ERROR_STRING];
    int length;
    MPI_Error_string(code, text, &length);
    CHECK(strstr(text, "rank") != NULL);
    CHECK_EQ(length, strlen(text));
    for (int class = MPI_SUCCESS; class <= MPI_ERR_REQUEST; class++) {
        CHECK_EQ(class_of(class), class);
        MPI_Error_string(class, other, &length);
        CHECK(length > 0 && strcmp(text, other) != 0);
        strcpy(text, other);
    }
}

int main(void) {
    MPI_Errhandler handler;
    MPI_Comm parent, child;
    start();
    check_handler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_dup(WORLD, &parent);
    MPI_Comm_set_errhandler(parent, handler);
    MPI_Comm_split(parent, 0, 0, &child);
    check_handler(child, handler);
    check_handler(WORLD, MPI_ERRORS_ARE_FATAL);
    MPI_Errhandler_free(&handler);
    MPI_Comm_free(&parent);

    MPI_Send(&rank, 1, MPI_INT, size, 0, child);
    CHECK(calls == 1 && last_comm == child);
    CHECK_CLASS(last_code, MPI_ERR_RANK);
    strings(last_code);
    CHECK_EQ(MPI_Comm_call_errhandler(child, MPI_ERR_OTHER), MPI_SUCCESS);
    CHECK(calls == 2 && last_code == MPI_ERR_OTHER);

    // A request's failure goes to the handler of its communicator.
    MPI_Request receive;
    int room;
    MPI_Irecv(&room, 1, MPI_INT, previous(), 0, child, &receive);
    MPI_Send((int[]){1, 2}, 2, MPI_INT, next(), 0, child);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    CHECK_CLASS(last_code, MPI_ERR_TRUNCATE);
    CHECK(calls == 3 && last_comm == child);

    MPI_Comm_set_errhandler(child, MPI_ERRORS_RETURN);
    CHECK_CLASS(MPI_Send(&rank, 1, MPI_INT, size, 0, child), MPI_ERR_RANK);
    CHECK_EQ(calls, 3);
    MPI_Comm_free(&child);
    return finish();
}
