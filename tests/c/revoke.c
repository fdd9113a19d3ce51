// Revoking, agreeing and shrinking while no rank dies. tests/ulfm has the deaths.
// ranks: 1 2 5
// needs: MPICH's ABI
// peers: no
#include "check.h"

enum { LONG = 1 << 18 }; // ints, which make a rendezvous

static MPI_Comm fresh(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    return comm;
}

static void classes(void) {
    const int all[] = {MPIX_ERR_PROC_FAILED, MPIX_ERR_PROC_FAILED_PENDING, MPIX_ERR_REVOKED};
    const char *words[] = {"has failed", "still pending", "revoked"};
    for (int i = 0; i < LENGTH(all); i++) {
        char text[MPI_MAX_ERROR_STRING];
        int length;
        CHECK_EQ(class_of(all[i]), all[i]);
        MPI_Error_string(all[i], text, &length);
        CHECK(strstr(text, words[i]));
    }
}

static void nobody_has_failed(void) {
    MPI_Group failed, acknowledged;
    CHECK_EQ(MPIX_Comm_failure_ack(WORLD), MPI_SUCCESS);
    MPIX_Comm_get_failed(WORLD, &failed);
    MPIX_Comm_failure_get_acked(WORLD, &acknowledged);
    CHECK_EQ(failed, MPI_GROUP_EMPTY);
    CHECK_EQ(acknowledged, MPI_GROUP_EMPTY);
}

static void bad_input(void) {
    MPI_Comm comm;
    int flag = 1;
    CHECK_CLASS(MPIX_Comm_revoke(MPI_COMM_NULL), MPI_ERR_COMM);
    CHECK_CLASS(MPIX_Comm_agree(MPI_COMM_NULL, &flag), MPI_ERR_COMM);
    CHECK_CLASS(MPIX_Comm_shrink(MPI_COMM_NULL, &comm), MPI_ERR_COMM);
    CHECK_CLASS(MPIX_Comm_agree(WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_shrink(WORLD, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Comm_get_failed(WORLD, NULL), MPI_ERR_ARG);
}

static void pending_operations(void) {
    MPI_Comm comm = fresh();
    MPI_Request requests[8];
    MPI_Status statuses[8];
    int *data = calloc(LONG, sizeof *data), words[4] = {0}, n = 0, cancelled;
    MPI_Irecv(&words[0], 1, MPI_INT, previous(), 1, comm, &requests[n++]);
    MPI_Irecv(&words[1], 1, MPI_INT, MPI_ANY_SOURCE, 2, comm, &requests[n++]);
    MPI_Issend(&rank, 1, MPI_INT, next(), 3, comm, &requests[n++]);
    MPI_Isend(data, LONG, MPI_INT, next(), 4, comm, &requests[n++]);
    MPI_Precv_init(&words[2], 1, 1, MPI_INT, previous(), 5, comm, MPI_INFO_NULL, &requests[n]);
    MPI_Start(&requests[n++]);
    MPI_Barrier_init(comm, MPI_INFO_NULL, &requests[n]);
    if (rank != 0) { // so neither collective can finish
        MPI_Start(&requests[n++]);
        MPI_Iallreduce(&rank, &words[3], 1, MPI_INT, MPI_SUM, comm, &requests[n++]);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPIX_Comm_revoke(comm);
        MPI_Start(&requests[n++]);
    }
    CHECK_EQ(MPI_Waitall(n, requests, statuses), MPI_ERR_IN_STATUS);
    for (int i = 0; i < n; i++) {
        CHECK_CLASS(statuses[i].MPI_ERROR, MPIX_ERR_REVOKED);
        MPI_Test_cancelled(&statuses[i], &cancelled);
        CHECK(!cancelled);
    }
    MPI_Request_free(&requests[4]);
    MPI_Request_free(&requests[5]);
    CHECK_EQ(MPI_Comm_free(&comm), MPI_SUCCESS);
    free(data);
}

static void later_operations(void) {
    MPI_Comm comm = fresh(), other;
    MPI_Request request;
    MPI_Message message;
    MPI_Win win;
    MPI_File file;
    int word = 0, flag;
    for (int i = 0; i < 3; i++) // the fast lane learns the communicator
        MPI_Barrier(comm);
    MPI_Barrier(WORLD);
    if (rank == size - 1)
        MPIX_Comm_revoke(comm);
    CHECK_CLASS(MPI_Recv(&word, 1, MPI_INT, previous(), 0, comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Send(&word, 1, MPI_INT, next(), 0, comm), MPIX_ERR_REVOKED);
    CHECK_EQ(MPI_Isend(&word, 1, MPI_INT, next(), 0, comm, &request), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Improbe(0, 0, comm, &flag, &message, MPI_STATUS_IGNORE), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Barrier(comm), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Bcast(&word, 1, MPI_INT, 0, comm), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Comm_dup(comm, &other), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Comm_split(comm, 0, 0, &other), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win), MPIX_ERR_REVOKED);
    CHECK_CLASS(MPI_File_open(comm, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPIX_ERR_REVOKED);
    CHECK_EQ(MPIX_Comm_revoke(comm), MPI_SUCCESS);
    CHECK_EQ(rank_in(comm), rank);

    flag = ~(1 << rank);
    CHECK_EQ(MPIX_Comm_agree(comm, &flag), MPI_SUCCESS);
    CHECK_EQ(flag, ~((1 << size) - 1));
    CHECK_EQ(MPIX_Comm_shrink(comm, &other), MPI_SUCCESS);
    MPI_Comm_compare(comm, other, &flag);
    CHECK_EQ(flag, MPI_CONGRUENT);
    CHECK_EQ(MPI_Allreduce(&rank, &word, 1, MPI_INT, MPI_MAX, other), MPI_SUCCESS);
    CHECK_EQ(word, size - 1);
    MPI_Comm_free(&other);
    MPI_Comm_free(&comm);
}

// Duplicating sends nothing, so a revocation can overtake it.
static void revocation_comes_first(void) {
    MPI_Comm comm;
    if (rank == 0)
        MPIX_Comm_revoke(comm = fresh());
    MPI_Barrier(WORLD);
    if (rank != 0)
        comm = fresh();
    CHECK_CLASS(MPI_Barrier(comm), MPIX_ERR_REVOKED);
    MPI_Comm_free(&comm);
}

static void window_that_one_never_joins(void) {
    MPI_Comm comm = fresh();
    MPI_Win win;
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPIX_Comm_revoke(comm);
    else
        CHECK_CLASS(MPI_Win_create_dynamic(MPI_INFO_NULL, comm, &win), MPIX_ERR_REVOKED);
    MPI_Comm_free(&comm);
}

static void between_groups(void) {
    MPI_Comm half, inter, shrunk;
    int side = rank % 2, flag = ~(1 << rank), others = 0, remote;
    MPI_Comm_split(WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - side, 0, &inter);
    if (rank == 0)
        MPIX_Comm_revoke(inter);
    CHECK_CLASS(MPI_Barrier(inter), MPIX_ERR_REVOKED);
    CHECK_EQ(MPI_Barrier(half), MPI_SUCCESS);
    CHECK_EQ(MPIX_Comm_agree(inter, &flag), MPI_SUCCESS);
    for (int r = 1 - side; r < size; r += 2)
        others |= 1 << r;
    CHECK_EQ(flag, ~others);
    MPIX_Comm_shrink(inter, &shrunk);
    MPI_Comm_remote_size(shrunk, &remote);
    CHECK_EQ(remote, size - size_of(half));
    CHECK_EQ(MPI_Barrier(shrunk), MPI_SUCCESS);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    classes();
    nobody_has_failed();
    bad_input();
    pending_operations();
    later_operations();
    revocation_comes_first();
    window_that_one_never_joins();
    if (size > 1)
        between_groups();
    return finish();
}
