// Every way to read and write a file moves the right bytes, pointers and counts.
// ranks: 1 3
// build: -DLARGE_COUNT
#include "files.h"

enum { N = 6 };
enum way { OWN, AT, OWN_ALL, AT_ALL, I_OWN, I_AT, I_OWN_ALL, I_AT_ALL, SPLIT, SPLIT_AT, WAYS };

static MPI_File fh;
static MPI_Status status;
static MPI_Request request;

static int has_offset(enum way way) { return way % 2; }

#define ACCESS(verb, way, offset, buf)                                                          \
    switch (way) {                                                                              \
    case OWN: OK(LC(MPI_File_##verb)(fh, buf, N, MPI_INT, &status)); break;                     \
    case AT: OK(LC(MPI_File_##verb##_at)(fh, offset, buf, N, MPI_INT, &status)); break;         \
    case OWN_ALL: OK(LC(MPI_File_##verb##_all)(fh, buf, N, MPI_INT, &status)); break;           \
    case AT_ALL: OK(LC(MPI_File_##verb##_at_all)(fh, offset, buf, N, MPI_INT, &status)); break; \
    case I_OWN: OK(LC(MPI_File_i##verb)(fh, buf, N, MPI_INT, &request)); break;                 \
    case I_AT: OK(LC(MPI_File_i##verb##_at)(fh, offset, buf, N, MPI_INT, &request)); break;     \
    case I_OWN_ALL: OK(LC(MPI_File_i##verb##_all)(fh, buf, N, MPI_INT, &request)); break;       \
    case I_AT_ALL: OK(LC(MPI_File_i##verb##_at_all)(fh, offset, buf, N, MPI_INT, &request)); break; \
    case SPLIT:                                                                                 \
        OK(LC(MPI_File_##verb##_all_begin)(fh, buf, N, MPI_INT));                               \
        OK(MPI_File_##verb##_all_end(fh, buf, &status));                                        \
        break;                                                                                  \
    default:                                                                                    \
        OK(LC(MPI_File_##verb##_at_all_begin)(fh, offset, buf, N, MPI_INT));                    \
        OK(MPI_File_##verb##_at_all_end(fh, buf, &status));                                     \
    }                                                                                           \
    if (way >= I_OWN && way <= I_AT_ALL)                                                        \
        OK(MPI_Wait(&request, &status));

static void own_pointers_and_offsets(enum way way) {
    int out[N], in[N], all[(N + 2) * MAX_RANKS];
    fh = open_with(NULL);
    view_in_turn(fh, 2, 2 * size, "native");
    for (int i = 0; i < N; i++)
        out[i] = ((i + 2) / 2 * size + rank) * 2 + i % 2; // its index in the file
    OK(MPI_File_seek(fh, has_offset(way) ? 1 : 2, MPI_SEEK_SET));
    ACCESS(write, way, 2, out);
    CHECK_EQ(count_in(&status, MPI_INT), N);
    CHECK_EQ(position_of(fh), has_offset(way) ? 1 : 2 + N);
    CHECK_EQ(peek(all, sizeof all, 0), (N + 2) * size * sizeof(int));
    for (int i = 0; i < (N + 2) * size; i++)
        CHECK_EQ(all[i], i < 2 * size ? 0 : i);

    // The file ends two values early.
    fill(in, N, -1);
    OK(MPI_File_seek(fh, 2 - N, MPI_SEEK_END));
    CHECK_EQ(position_of(fh), 4);
    ACCESS(read, way, 4, in);
    CHECK_EQ(count_in(&status, MPI_INT), N - 2);
    CHECK_LIST(in, out[2], out[3], out[4], out[5], -1, -1);
    OK(MPI_File_close(&fh));
    CHECK(fh == MPI_FILE_NULL);
}

static long long shared_position(void) {
    MPI_Offset offset = -1;
    MPI_Barrier(WORLD);
    OK(MPI_File_get_position_shared(fh, &offset));
    MPI_Barrier(WORLD);
    return offset;
}

static void ordered(void) {
    int out[MAX_RANKS], in[MAX_RANKS], all[MAX_RANKS * MAX_RANKS], total = size * (size + 1) / 2;
    fh = open_with(NULL);
    OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    for (int i = 0; i <= rank; i++)
        out[i] = rank * (rank + 1) / 2 + i;
    OK(LC(MPI_File_write_ordered)(fh, out, rank + 1, MPI_INT, &status));
    OK(LC(MPI_File_write_ordered_begin)(fh, &rank, 1, MPI_INT));
    OK(MPI_File_write_ordered_end(fh, &rank, &status));
    CHECK_EQ(count_in(&status, MPI_INT), 1);
    CHECK_EQ(shared_position(), total + size);
    CHECK_EQ(peek(all, sizeof all, 0), (total + size) * sizeof(int));
    for (int i = 0; i < total + size; i++)
        CHECK_EQ(all[i], i < total ? i : i - total);

    OK(MPI_File_seek_shared(fh, -total - size, MPI_SEEK_CUR));
    OK(LC(MPI_File_read_ordered)(fh, in, rank + 1, MPI_INT, &status));
    CHECK_EQ(memcmp(in, out, (rank + 1) * sizeof(int)), 0);
    OK(LC(MPI_File_read_ordered_begin)(fh, in, 1, MPI_INT));
    OK(MPI_File_read_ordered_end(fh, in, &status));
    CHECK_EQ(in[0], rank);
    OK(MPI_File_seek_shared(fh, -1, MPI_SEEK_END));
    CHECK_EQ(shared_position(), total + size - 1);
    CHECK_EQ(position_of(fh), 0);
    OK(MPI_File_close(&fh));
}

static void shared(void) {
    int out[2] = {1 + rank, 100 + rank}, in[2];
    fh = open_with(NULL);
    OK(LC(MPI_File_write_shared)(fh, &out[0], 1, MPI_INT, &status));
    OK(LC(MPI_File_iwrite_shared)(fh, &out[1], 1, MPI_INT, &request));
    OK(MPI_Wait(&request, &status));
    CHECK_EQ(shared_position(), 2 * size * sizeof(int));
    OK(MPI_File_seek_shared(fh, 0, MPI_SEEK_SET));
    OK(LC(MPI_File_read_shared)(fh, &in[0], 1, MPI_INT, &status));
    OK(LC(MPI_File_iread_shared)(fh, &in[1], 1, MPI_INT, &request));
    OK(MPI_Wait(&request, &status));
    int squares = in[0] * in[0] + in[1] * in[1] - out[0] * out[0] - out[1] * out[1];
    MPI_Allreduce(MPI_IN_PLACE, &squares, 1, MPI_INT, MPI_SUM, WORLD);
    CHECK_EQ(squares, 0);

    // Rank 0 stays outside MPI until the others have used the pointer.
    CHECK_EQ(shared_position(), 2 * size * sizeof(int));
    if (rank > 0)
        OK(LC(MPI_File_write_shared)(fh, &rank, 1, MPI_INT, &status));
    int fd = open("data", O_RDONLY);
    while (rank == 0 && lseek(fd, 0, SEEK_END) < (3 * size - 1) * (long)sizeof(int))
        usleep(1000);
    close(fd);
    OK(MPI_File_close(&fh));
}

static void sequential(void) {
    int all[MAX_RANKS + 1];
    OK(MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_SEQUENTIAL | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &fh));
    if (rank == size - 1)
        OK(LC(MPI_File_write_shared)(fh, &size, 1, MPI_INT, &status));
    OK(MPI_File_set_view(fh, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    OK(LC(MPI_File_write_ordered)(fh, &rank, 1, MPI_INT, &status));
    CHECK_EQ(peek(all, sizeof all, 0), (size + 1) * sizeof(int));
    CHECK_EQ(all[0], size);
    CHECK_EQ(all[1 + rank], rank);
    CHECK_CLASS(MPI_File_seek(fh, 0, MPI_SEEK_SET), MPI_ERR_UNSUPPORTED_OPERATION);
    CHECK_CLASS(LC(MPI_File_write_at)(fh, 0, all, 1, MPI_INT, &status), MPI_ERR_UNSUPPORTED_OPERATION);
    OK(MPI_File_close(&fh));
}

// All ranks write the same scattered pieces, and a reader never sees a mixture.
static void atomic(void) {
    enum { PIECES = 300 };
    int values[PIECES], flag = -1;
    MPI_Datatype type = every_nth(1, 2);
    fh = open_with(NULL);
    OK(MPI_File_set_view(fh, 0, MPI_INT, type, "native", MPI_INFO_NULL));
    OK(MPI_File_set_atomicity(fh, 1));
    OK(MPI_File_get_atomicity(fh, &flag));
    CHECK_EQ(flag, 1);
    for (int round = 0; round < 8; round++) {
        fill(values, PIECES, round * size + rank);
        OK((round % 4 ? LC(MPI_File_write_at) : LC(MPI_File_write_at_all))(fh, 0, values, PIECES, MPI_INT, &status));
        OK(LC(MPI_File_read_at)(fh, 0, values, PIECES, MPI_INT, &status));
        for (int i = 1; i < PIECES; i++)
            CHECK_EQ(values[i], values[0]);
    }
    MPI_Type_free(&type);
    OK(MPI_File_close(&fh));
}

static void properties(void) {
    char text[MPI_MAX_INFO_VAL];
    int amode, flag, result;
    MPI_Group group, world;
    MPI_Info info;
    OK(MPI_File_open(WORLD, "ufs:data", MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR, MPI_INFO_NULL, &fh));
#ifndef MPI_ABI
    CHECK(MPI_File_f2c(MPI_File_c2f(fh)) == fh);
#endif
    OK(MPI_File_get_amode(fh, &amode));
    CHECK_EQ(amode, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR);
    OK(MPI_File_get_group(fh, &group));
    MPI_Comm_group(WORLD, &world);
    MPI_Group_compare(group, world, &result);
    CHECK_EQ(result, MPI_IDENT);
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_buffer_size", "65536");
    OK(MPI_File_set_info(fh, info));
    MPI_Info_free(&info);
    OK(MPI_File_get_info(fh, &info));
    MPI_Info_get(info, "cb_buffer_size", sizeof text - 1, text, &flag);
    CHECK_TEXT(text, "65536");
    OK(MPI_File_preallocate(fh, 100));
    OK(MPI_File_preallocate(fh, 10));
    CHECK_EQ(length_of(fh), 100);
    OK(MPI_File_set_size(fh, 40));
    CHECK_EQ(length_of(fh), 40);
    OK(MPI_File_sync(fh));
    OK(MPI_File_close(&fh));

    OK(MPI_File_open(WORLD, "data", MPI_MODE_WRONLY | MPI_MODE_APPEND, MPI_INFO_NULL, &fh));
    CHECK_EQ(position_of(fh), 40);
    CHECK_EQ(shared_position(), 40);
    view_in_turn(fh, 2, 10, "native");
    MPI_Offset disp;
    MPI_Datatype etype, filetype;
    MPI_Aint lb, extent;
    OK(MPI_File_get_view(fh, &disp, &etype, &filetype, text));
    CHECK(disp == 8 * rank && etype == MPI_INT);
    CHECK_TEXT(text, "native");
    MPI_Type_get_extent(filetype, &lb, &extent);
    CHECK_EQ(extent, 40);
    MPI_Type_free(&filetype);
    OK(MPI_File_get_byte_offset(fh, 3, &disp));
    CHECK_EQ(disp, 8 * rank + 44);
    OK(MPI_File_close(&fh));
    if (rank == 0)
        OK(MPI_File_delete("nfs:data", MPI_INFO_NULL));
}

int main(void) {
    start_in_folder();
    for (enum way way = OWN; way < WAYS; way++)
        own_pointers_and_offsets(way);
    ordered();
    shared();
    sequential();
    atomic();
    properties();
    return finish_in_folder();
}
