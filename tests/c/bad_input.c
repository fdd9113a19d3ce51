// A bad argument gives its error class, once, through the error handler, and
// MPI goes on working. MPICH leaves some of these unchecked.
// ranks: 1 2
// build: -DLARGE_COUNT
// coverage: no
// peers: no
#include "check.h"

static int calls, handled, data[8];

static void note_error(MPI_Comm *comm, int *code, ...) {
    (void)comm;
    calls++;
    handled = *code;
}

#define REJECTS(call, class)                                                      \
    do {                                                                          \
        calls = 0;                                                                \
        CHECK_CLASS(call, class);                                                 \
        check_equal(calls, 1, "the handler calls of " #call, __FILE__, __LINE__); \
        CHECK_CLASS(handled, class);                                              \
    } while (0)

static void handles(void) {
    const long rubbish[] = {0, -1, 12345, 0x7fffffff, (long)MPI_INFO_ENV};
    int n;
    for (int i = 0; i < LENGTH(rubbish); i++) {
        MPI_Request request = (MPI_Request)rubbish[i];
        REJECTS(LC(MPI_Send)(data, 1, MPI_INT, 0, 0, (MPI_Comm)rubbish[i]), MPI_ERR_COMM);
        REJECTS(LC(MPI_Send)(data, 1, (MPI_Datatype)rubbish[i], 0, 0, WORLD), MPI_ERR_TYPE);
        REJECTS(LC(MPI_Allreduce)(data, data + 1, 1, MPI_INT, (MPI_Op)rubbish[i], WORLD), MPI_ERR_OP);
        REJECTS(MPI_Group_size((MPI_Group)rubbish[i], &n), MPI_ERR_GROUP);
        REJECTS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
    }
    REJECTS(MPI_Barrier(MPI_COMM_NULL), MPI_ERR_COMM);
    REJECTS(MPI_Comm_rank(MPI_COMM_NULL, &n), MPI_ERR_COMM);
    REJECTS(LC(MPI_Recv)(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TYPE);
    REJECTS(LC(MPI_Bcast)(data, 1, MPI_DATATYPE_NULL, 0, WORLD), MPI_ERR_TYPE);
    REJECTS(LC(MPI_Reduce)(data, data + 1, 1, MPI_INT, MPI_OP_NULL, 0, WORLD), MPI_ERR_OP);
    REJECTS(MPI_Comm_free(&(MPI_Comm){WORLD}), MPI_ERR_COMM);
    REJECTS(MPI_Type_free(&(MPI_Datatype){MPI_INT}), MPI_ERR_TYPE);
    REJECTS(MPI_Op_free(&(MPI_Op){MPI_SUM}), MPI_ERR_OP);
    REJECTS(MPI_Start(&(MPI_Request){MPI_REQUEST_NULL}), MPI_ERR_REQUEST);
    REJECTS(MPI_Comm_set_attr(WORLD, MPI_KEYVAL_INVALID, NULL), MPI_ERR_KEYVAL);
    REJECTS(MPI_Comm_set_attr(WORLD, MPI_TAG_UB, NULL), MPI_ERR_KEYVAL);
}

static void freed_handles(void) {
    int n;
    MPI_Comm comm, stale_comm;
    MPI_Comm_dup(WORLD, &comm);
    stale_comm = comm;
    MPI_Comm_free(&comm);
    REJECTS(LC(MPI_Send)(data, 1, MPI_INT, 0, 0, stale_comm), MPI_ERR_COMM);
    REJECTS(MPI_Comm_free(&stale_comm), MPI_ERR_COMM);

    MPI_Datatype type, stale_type;
    MPI_Type_contiguous(2, MPI_INT, &type);
    REJECTS(LC(MPI_Send)(data, 1, type, 0, 0, WORLD), MPI_ERR_TYPE); // not committed
    MPI_Type_commit(&type);
    stale_type = type;
    MPI_Type_free(&type);
    REJECTS(LC(MPI_Send)(data, 1, stale_type, 0, 0, WORLD), MPI_ERR_TYPE);

    MPI_Info info, stale_info;
    MPI_Info_create(&info);
    REJECTS(MPI_Info_delete(info, "absent"), MPI_ERR_INFO_NOKEY);
    stale_info = info;
    MPI_Info_free(&info);
    REJECTS(MPI_Info_get_nkeys(stale_info, &n), MPI_ERR_INFO);

    MPI_Request request, stale_request;
    MPI_Irecv(data, 1, MPI_INT, rank, 0, WORLD, &request);
    stale_request = request;
    MPI_Send(data + 1, 1, MPI_INT, rank, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    REJECTS(MPI_Wait(&stale_request, MPI_STATUS_IGNORE), MPI_ERR_REQUEST);
}

static void numbers(void) {
    MPI_Request request;
    MPI_Datatype type;
    int *tag_limit, found;
    MPI_Comm_get_attr(WORLD, MPI_TAG_UB, &tag_limit, &found);
    REJECTS(LC(MPI_Send)(data, 1, MPI_INT, size, 0, WORLD), MPI_ERR_RANK);
    REJECTS(LC(MPI_Isend)(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request), MPI_ERR_RANK);
    REJECTS(LC(MPI_Irecv)(data, 1, MPI_INT, -7, 0, WORLD, &request), MPI_ERR_RANK);
    REJECTS(MPI_Probe(size, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_RANK);
    REJECTS(LC(MPI_Bcast)(data, 1, MPI_INT, size, WORLD), MPI_ERR_ROOT);
    REJECTS(LC(MPI_Send)(data, 1, MPI_INT, 0, MPI_ANY_TAG, WORLD), MPI_ERR_TAG);
    REJECTS(LC(MPI_Recv)(data, 1, MPI_INT, 0, -7, WORLD, MPI_STATUS_IGNORE), MPI_ERR_TAG);
    if (*tag_limit < 0x7fffffff)
        REJECTS(LC(MPI_Send)(data, 1, MPI_INT, 0, *tag_limit + 1, WORLD), MPI_ERR_TAG);
    REJECTS(LC(MPI_Send)(data, -1, MPI_INT, 0, 0, WORLD), MPI_ERR_COUNT);
    REJECTS(LC(MPI_Irecv)(data, -1, MPI_INT, 0, 0, WORLD, &request), MPI_ERR_COUNT);
    REJECTS(LC(MPI_Allreduce)(data, data + 1, -1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_COUNT);
    REJECTS(LC(MPI_Type_contiguous)(-1, MPI_INT, &type), MPI_ERR_COUNT);
    REJECTS(MPI_Waitall(-1, &request, MPI_STATUSES_IGNORE), MPI_ERR_COUNT);
#ifdef LARGE_COUNT
    REJECTS(MPI_Send_c(data, 1LL << 62, MPI_DOUBLE, 0, 0, WORLD), MPI_ERR_COUNT); // the bytes overflow
#endif
}

static void null_pointers(void) {
    REJECTS(LC(MPI_Send)(NULL, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER);
    REJECTS(LC(MPI_Recv)(NULL, 1, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE), MPI_ERR_BUFFER);
    REJECTS(LC(MPI_Allreduce)(data, NULL, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    REJECTS(LC(MPI_Isend)(data, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    if (MPI_STATUS_IGNORE != NULL) // it is NULL in the standard ABI
        REJECTS(LC(MPI_Recv)(data, 1, MPI_INT, 0, 0, WORLD, NULL), MPI_ERR_ARG);
    REJECTS(LC(MPI_Type_indexed)(2, NULL, NULL, MPI_INT, &(MPI_Datatype){0}), MPI_ERR_ARG);
    REJECTS(MPI_Comm_rank(WORLD, NULL), MPI_ERR_ARG);
    REJECTS(MPI_Comm_dup(WORLD, NULL), MPI_ERR_ARG);
    REJECTS(MPI_Comm_set_name(WORLD, NULL), MPI_ERR_ARG);
    REJECTS(MPI_Test(&(MPI_Request){MPI_REQUEST_NULL}, NULL, MPI_STATUS_IGNORE), MPI_ERR_ARG);
}

static void misuse(void) {
    int n;
    REJECTS(LC(MPI_Allreduce)(data, data + 4, 1, MPI_DOUBLE, MPI_BAND, WORLD), MPI_ERR_OP);
    REJECTS(LC(MPI_Allreduce)(data, data, 1, MPI_INT, MPI_SUM, WORLD), MPI_ERR_BUFFER);
    REJECTS(LC(MPI_Bsend)(data, 1, MPI_INT, 0, 0, WORLD), MPI_ERR_BUFFER); // nothing attached
    REJECTS(MPI_Cartdim_get(WORLD, &n), MPI_ERR_TOPOLOGY);
    REJECTS(MPI_Dims_create(7, 2, (int[]){2, 0}), MPI_ERR_DIMS);
    REJECTS(MPI_Comm_remote_size(WORLD, &n), MPI_ERR_COMM);
#ifndef MPI_ABI
    REJECTS(MPIX_Threadcomm_start(WORLD), MPI_ERR_UNSUPPORTED_OPERATION);
#endif
}

int main(void) {
    MPI_Errhandler handler;
    start();
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    handles();
    freed_handles();
    numbers();
    null_pointers();
    misuse();

    int stray, sum;
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQ(sum, size * (size - 1) / 2);
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &stray, MPI_STATUS_IGNORE);
    CHECK(!stray);
    return finish();
}
