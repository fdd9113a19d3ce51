// Messages around every size at which a protocol is likely to change, between
// contiguous and strided buffers, arriving before and after their receive.
// ranks: 1 2
// env: GOMPI_SINGLE_COPY=0
// env: GOMPI_RING_STORES=uncached GOMPI_RING_LIMIT=256K GOMPI_HOST_CORES=64
// repeat: 2
#include "check.h"

// A strided buffer has BLOCK bytes of data in every STRIDE. BLOCK is odd so
// that fragments end in the middle of blocks.
enum { LARGEST = 1 << 21, BLOCK = 13, STRIDE = 16, GUARD = 64, UNTOUCHED = 0xEE };
enum { ROOM = (LARGEST / BLOCK + 8) * STRIDE + GUARD };
static unsigned char pattern[ROOM + 256], out[ROOM], in[ROOM], want[ROOM];

static int span(int bytes, int strided) { return strided ? bytes / BLOCK * STRIDE + bytes % BLOCK : bytes; }

static void lay_out(unsigned char *buffer, const unsigned char *data, int bytes, int strided) {
    memset(buffer, UNTOUCHED, span(bytes, strided) + GUARD);
    int step = strided ? BLOCK : bytes;
    for (int done = 0; done < bytes; done += step)
        memcpy(buffer + span(done, strided), data + done, bytes - done < step ? bytes - done : step);
}

static MPI_Datatype strided_type(int bytes) {
    MPI_Datatype parts[2] = {MPI_DATATYPE_NULL, MPI_BYTE}, type;
    MPI_Type_vector(bytes / BLOCK, BLOCK, STRIDE, MPI_BYTE, &parts[0]);
    MPI_Type_create_struct(2, (int[]){1, bytes % BLOCK}, (MPI_Aint[]){0, bytes / BLOCK * STRIDE}, parts, &type);
    MPI_Type_free(&parts[0]);
    MPI_Type_commit(&type);
    return type;
}

static void exchange(int bytes, MPI_Datatype strided, int send_strided, int receive_strided, int expected) {
    static int serial;
    serial = (serial + 1) % 200;
    lay_out(out, pattern + serial + rank, bytes, send_strided);
    lay_out(want, pattern + serial + previous(), bytes, receive_strided);
    memset(in, UNTOUCHED, span(bytes, receive_strided) + GUARD);

    MPI_Request requests[2];
    MPI_Status statuses[2];
    int count = receive_strided ? 1 : bytes;
    MPI_Datatype type = receive_strided ? strided : MPI_BYTE;
    if (expected) {
        MPI_Irecv(in, count, type, previous(), serial, WORLD, &requests[0]);
        MPI_Barrier(WORLD);
    }
    MPI_Isend(out, send_strided ? 1 : bytes, send_strided ? strided : MPI_BYTE, next(), serial, WORLD, &requests[1]);
    if (!expected) {
        MPI_Probe(previous(), serial, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv(in, count, type, previous(), serial, WORLD, &requests[0]);
    }
    MPI_Waitall(2, requests, statuses);

    CHECK_EQ(count_in(&statuses[0], MPI_BYTE), bytes);
    int intact = memcmp(in, want, span(bytes, receive_strided) + GUARD) == 0;
    if (!intact)
        fprintf(stderr, "%d bytes, send strided %d, receive strided %d, expected %d\n", bytes, send_strided,
                receive_strided, expected);
    CHECK(intact);
}

static void every_way(int bytes) {
    MPI_Datatype strided = strided_type(bytes);
    for (int way = 0; way < 8; way++)
        exchange(bytes, strided, way & 1, way >> 1 & 1, way >> 2);
    MPI_Type_free(&strided);
}

int main(void) {
    start();
    unsigned state = 1;
    for (int i = 0; i < LENGTH(pattern); i++)
        pattern[i] = (state = state * 1664525 + 1013904223) >> 24;

    for (int bytes = 0; bytes < 136; bytes++)
        every_way(bytes);
    for (int power = 256; power <= LARGEST; power *= 2) {
        for (int bytes = power - 1; bytes <= power + 1; bytes++)
            every_way(bytes);
        every_way(power / 4 * 3);
        // A limit may also count a header.
        for (int header = 8; header <= 64 && power <= 1 << 16; header += 8) {
            every_way(power - header);
            every_way(power - header + 1);
        }
    }
    return finish();
}
