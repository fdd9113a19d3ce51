// A message longer than its receive gives MPI_ERR_TRUNCATE, writes nothing
// outside the buffer, and does not disturb the message behind it.
// ranks: 1 2
// env: GOMPI_SINGLE_COPY=0
// env: GOMPI_RING_STORES=uncached GOMPI_RING_LIMIT=256K GOMPI_HOST_CORES=64
// repeat: 2
#include "check.h"

enum { LARGEST = 300000, UNTOUCHED = -1 };
static int out[LARGEST], in[2 * LARGEST + 2];

static void overflow(int sent, int room, int stride, int expected) {
    MPI_Datatype type;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Type_vector(room, 1, stride, MPI_INT, &type);
    MPI_Type_commit(&type);
    fill(in, stride * sent + 2, UNTOUCHED);
    if (expected) {
        MPI_Irecv(in + 1, 1, type, previous(), 5, WORLD, &requests[1]);
        MPI_Barrier(WORLD);
        MPI_Isend(out, sent, MPI_INT, next(), 5, WORLD, &requests[0]);
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        CHECK_CLASS(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
        CHECK_CLASS(statuses[0].MPI_ERROR, MPI_SUCCESS);
        CHECK_CLASS(statuses[1].MPI_ERROR, MPI_ERR_TRUNCATE);
    } else {
        MPI_Isend(out, sent, MPI_INT, next(), 5, WORLD, &requests[0]);
        MPI_Probe(previous(), 5, WORLD, MPI_STATUS_IGNORE);
        CHECK_CLASS(MPI_Recv(in + 1, 1, type, previous(), 5, WORLD, &statuses[1]), MPI_ERR_TRUNCATE);
        CHECK_CLASS(MPI_Wait(&requests[0], MPI_STATUS_IGNORE), MPI_SUCCESS);
    }
    CHECK(statuses[1].MPI_SOURCE == previous() && statuses[1].MPI_TAG == 5);
    CHECK_EQ(in[0], UNTOUCHED);
    for (int i = 0; i <= stride * sent; i++)
        if (i >= stride * room || i % stride != 0)
            CHECK_EQ(in[1 + i], UNTOUCHED);
    MPI_Type_free(&type);

    int got = -1;
    CHECK_CLASS(MPI_Sendrecv(&sent, 1, MPI_INT, next(), 5, &got, 1, MPI_INT, previous(), 5, WORLD, statuses), MPI_SUCCESS);
    CHECK_EQ(got, sent);
}

// A message may end between the elements of a scattered receive, but not inside one.
static void short_message(int bytes, int class) {
    int out[2] = {7, 8}, in[4] = {0};
    MPI_Datatype type;
    MPI_Type_vector(2, 1, 2, MPI_INT, &type);
    MPI_Type_commit(&type);
    CHECK_CLASS(MPI_Sendrecv(out, bytes, MPI_BYTE, next(), 6, in, 1, type, previous(), 6, WORLD, MPI_STATUS_IGNORE), class);
    CHECK_EQ(in[0], 7);
    MPI_Type_free(&type);
}

int main(void) {
    const int lengths[] = {2, 9, 1000, 10000, LARGEST};
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < LENGTH(lengths); i++) {
        const int sent = lengths[i], rooms[] = {0, 1, sent / 2, sent - 1};
        for (int j = 0; j < LENGTH(rooms); j++)
            for (int way = 0; way < 4; way++)
                overflow(sent, rooms[j], 1 + way % 2, way / 2);
    }
    short_message(sizeof(int), MPI_SUCCESS);
    short_message(sizeof(int) + 1, MPI_ERR_TYPE);
    return finish();
}
