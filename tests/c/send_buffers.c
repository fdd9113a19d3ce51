// Buffers for buffered sends: whose is used, automatic ones, and flushing.
// ranks: 1 2
// build: -DLARGE_COUNT
#include "check.h"

enum { LONG = 100000 }; // too long to leave before it is received
static int out[LONG], in[LONG];
static char room[2 * (sizeof out + MPI_BSEND_OVERHEAD)], small[MPI_BSEND_OVERHEAD];

static int send(int value, MPI_Comm comm) {
    fill(out, LONG, value);
    return MPI_Bsend(out, LONG, MPI_INT, next(), value, comm);
}

static void receive(int value, MPI_Comm comm) {
    MPI_Recv(in, LONG, MPI_INT, previous(), value, comm, MPI_STATUS_IGNORE);
    CHECK(in[0] == value && in[LONG - 1] == value);
}

static MPI_Comm duplicate(MPI_Comm parent) {
    MPI_Comm comm;
    MPI_Comm_dup(parent, &comm);
    return comm;
}

// A flush waits for the messages before it, and for no later one.
static void check_flush(MPI_Request flush, MPI_Comm comm) {
    int flag;
    CHECK_EQ(send(2, comm), MPI_SUCCESS);
    MPI_Test(&flush, &flag, MPI_STATUS_IGNORE);
    CHECK(!flag);
    MPI_Barrier(WORLD);
    receive(1, comm);
    CHECK_EQ(MPI_Wait(&flush, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(send(3, comm), MPI_SUCCESS);
    MPI_Barrier(WORLD);
    receive(3, comm);
    receive(2, comm);
}

static void of_the_process(void *buffer) {
    MPI_Request flush;
    void *back;
    count_t bytes;
    LC(MPI_Buffer_attach)(buffer, sizeof room);
    send(1, WORLD);
    MPI_Buffer_iflush(&flush);
    check_flush(flush, WORLD);
    CHECK_EQ(MPI_Buffer_flush(), MPI_SUCCESS);
    LC(MPI_Buffer_detach)(&back, &bytes);
    CHECK(back == buffer && bytes == (buffer == room ? (count_t)sizeof room : 0));
}

static void of_a_communicator(void) {
    MPI_Comm comm = duplicate(WORLD);
    MPI_Request flush;
    void *back;
    count_t bytes;
    MPI_Buffer_attach(small, sizeof small);
    CHECK_CLASS(LC(MPI_Comm_attach_buffer)(comm, room, -1), MPI_ERR_ARG);
    CHECK_CLASS(LC(MPI_Comm_attach_buffer)(comm, NULL, 8), MPI_ERR_BUFFER);
    LC(MPI_Comm_attach_buffer)(comm, room, sizeof room);
    CHECK_CLASS(LC(MPI_Comm_attach_buffer)(comm, room, sizeof room), MPI_ERR_BUFFER);
    MPI_Comm child = duplicate(comm);
    CHECK_CLASS(send(1, child), MPI_ERR_BUFFER);
    send(1, comm);
    MPI_Comm_iflush_buffer(comm, &flush);
    check_flush(flush, comm);
    MPI_Comm_flush_buffer(comm);
    CHECK(send(4, comm) == MPI_SUCCESS && send(5, comm) == MPI_SUCCESS);
    CHECK_CLASS(send(6, comm), MPI_ERR_BUFFER);
    MPI_Barrier(WORLD);
    receive(4, comm);
    receive(5, comm);
    LC(MPI_Comm_detach_buffer)(comm, &back, &bytes);
    CHECK(back == room && bytes == sizeof room);
    CHECK_CLASS(send(1, comm), MPI_ERR_BUFFER);
    LC(MPI_Buffer_detach)(&back, &bytes);
    MPI_Comm_free(&child);
    MPI_Comm_free(&comm);
}

static void freeing_detaches(void) {
    MPI_Comm comm = duplicate(WORLD);
    MPI_Request request;
    LC(MPI_Comm_attach_buffer)(comm, room, sizeof room);
    send(7, comm);
    MPI_Barrier(WORLD);
    MPI_Irecv(in, LONG, MPI_INT, previous(), 7, comm, &request);
    MPI_Comm_free(&comm);
    memset(room, 0, sizeof room);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK(in[0] == 7 && in[LONG - 1] == 7);
}

static void of_a_session(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm parent;
    MPI_Request request;
    void *back;
    count_t bytes;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "buffers", MPI_INFO_NULL, MPI_ERRORS_RETURN, &parent);
    MPI_Group_free(&group);
    MPI_Comm comm = duplicate(parent);
    LC(MPI_Session_attach_buffer)(session, room, sizeof room);
    CHECK_CLASS(LC(MPI_Session_attach_buffer)(session, room, sizeof room), MPI_ERR_BUFFER);
    CHECK_CLASS(send(1, WORLD), MPI_ERR_BUFFER);
    MPI_Comm_attach_buffer(parent, small, sizeof small);
    CHECK_CLASS(send(1, parent), MPI_ERR_BUFFER);
    send(1, comm);
    MPI_Session_iflush_buffer(session, &request);
    check_flush(request, comm);
    CHECK_EQ(MPI_Session_flush_buffer(session), MPI_SUCCESS);
    LC(MPI_Session_detach_buffer)(session, &back, &bytes);
    CHECK(back == room && bytes == sizeof room);

    // Finalizing the session gives the buffer back too.
    LC(MPI_Session_attach_buffer)(session, room, sizeof room);
    send(8, comm);
    receive(8, comm);
    MPI_Comm_free(&comm);
    MPI_Comm_free(&parent);
    MPI_Session_finalize(&session);
    memset(room, 0, sizeof room);
}

static void automatic_has_no_limit(void) {
    MPI_Comm comm = duplicate(WORLD);
    LC(MPI_Comm_attach_buffer)(comm, MPI_BUFFER_AUTOMATIC, -1);
    for (int i = 0; i < 40; i++)
        CHECK_EQ(send(i, comm), MPI_SUCCESS);
    for (int i = 39; i >= 0; i--)
        receive(i, comm);
    MPI_Comm_free(&comm);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    CHECK_EQ(MPI_Buffer_flush(), MPI_SUCCESS);
    of_the_process(room);
    of_the_process(MPI_BUFFER_AUTOMATIC);
    of_a_communicator();
    freeing_detaches();
    of_a_session();
    automatic_has_no_limit();

    // A session keeps MPI going, yet MPI_Finalize detaches the process's buffer.
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_RETURN, &session);
    MPI_Buffer_attach(small, sizeof small);
    MPI_Finalize();
    void *back;
    int bytes;
    MPI_Buffer_detach(&back, &bytes);
    CHECK(back == NULL && bytes == 0);
    MPI_Session_finalize(&session);
    return finish();
}
