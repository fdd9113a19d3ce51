// 100,000 communicators live at once, and a million create-and-free cycles of
// each kind of object leave resident memory flat.
// ranks: 2
// alone: yes
// peers: no
// repeat: 2 SHARE=50
#include "session.h"

enum { LIVE = 100000, CYCLES = 1000000 };

static void handle(MPI_Comm *comm, int *code, ...) { (void)comm, (void)code; }
static void reduce(void *in, void *inout, int *n, MPI_Datatype *type) { (void)in, (void)inout, (void)n, (void)type; }

// Each object is attached to the communicator where it can be, so that it outlives its handle.
static void cycle_communicator(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Errhandler handler;
    int key;
    MPI_Comm_idup(WORLD, &comm, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_create_errhandler(handle, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(comm, key, &key);
    MPI_Comm_free_keyval(&key);
    MPI_Comm_free(&comm);
}

static void cycle_local_objects(void) {
    MPI_Group group;
    MPI_Datatype type;
    MPI_Op op;
    MPI_Request request;
    MPI_Info info = info_with("key", "value");
    MPI_Info_free(&info);
    MPI_Comm_group(WORLD, &group);
    MPI_Group_free(&group);
    MPI_Op_create(reduce, 1, &op);
    MPI_Op_free(&op);
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Send_init(&op, 0, type, 0, 0, WORLD, &request);
    MPI_Type_free(&type);
    MPI_Request_free(&request);
}

static void cycle_session(void) {
    MPI_Session session = open_session(NULL);
    MPI_Comm comm = comm_of(session, "mpi://SELF", "cycle");
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
}

// A leak of 8 bytes a cycle would be 6 MB.
static void check_flat(void (*cycle)(void), int cycles) {
    long before = 0;
    for (int i = 0; i < cycles; i++) {
        if (i == cycles / 4)
            before = peak_bytes();
        cycle();
    }
    long grown = peak_bytes() - before;
    CHECK_EQ(grown > 3 << 20 ? grown : 0, 0);
}

int main(void) {
    start();
    if (rank == 0)
        check_flat(cycle_local_objects, CYCLES);
    else
        check_flat(cycle_session, CYCLES);
    check_flat(cycle_communicator, share_of(CYCLES));

    const int live = share_of(LIVE);
    MPI_Comm *comms = allocate(live * sizeof *comms);
    for (int i = 0; i < live; i++)
        MPI_Comm_dup(i ? comms[(i - 1) / 2] : WORLD, &comms[i]);
    // Messages with one tag, taken in the opposite order, find their own communicators.
    for (int i = 0; rank == 0 && i < live; i += 100)
        MPI_Send(&i, 1, MPI_INT, 1, 0, comms[i]);
    for (int i = live - 100, got; rank == 1 && i >= 0; i -= 100) {
        MPI_Recv(&got, 1, MPI_INT, 0, 0, comms[i], MPI_STATUS_IGNORE);
        CHECK_EQ(got, i);
    }
    CHECK_EQ(sum_over(comms[live - 1], 1), size);
    for (int i = 0; i < live; i++)
        MPI_Comm_free(&comms[i]);
    free(comms);
    return finish();
}
