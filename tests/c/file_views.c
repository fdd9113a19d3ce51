// Scattered views under every strategy, and data representations.
// ranks: 1 4
// build: -DLARGE_COUNT
// peers: no
#include "files.h"

enum { INTS = 6000 };

static MPI_Status status;

// owner deals runs of uneven length to the ranks, and leaves some to nobody.
static int owner(int index) { return (unsigned)(index / 7 + index / 11) * 2654435761u % 1009 % (size + 1); }

static void irregular(const char *const *hints, int spacing) {
    static int places[INTS], out[2 * INTS], in[2 * INTS], all[INTS];
    int n = 0, before_cut = 0, cut = INTS / 2 + 3;
    for (int i = 0; i < INTS; i++)
        if (all[i] = -7, owner(i) == rank) {
            out[n * spacing] = places[n] = i;
            n++;
            before_cut += i < cut;
        }
    MPI_Datatype filetype, spaced = every_nth(1, spacing);
    MPI_Type_create_indexed_block(n, 1, places, MPI_INT, &filetype);
    MPI_Type_commit(&filetype);
    MPI_File fh = open_with(hints);
    OK(LC(MPI_File_write_at_all)(fh, 0, all, rank == 0 ? INTS : 0, MPI_INT, &status));
    OK(MPI_File_set_view(fh, 0, MPI_INT, filetype, "native", MPI_INFO_NULL));

    // Two at once, which the ranks finish in different orders.
    MPI_Request requests[2];
    OK(LC(MPI_File_iwrite_all)(fh, out, n / 3, spaced, &requests[0]));
    OK(LC(MPI_File_iwrite_all)(fh, out + n / 3 * spacing, n - n / 3, spaced, &requests[1]));
    OK(MPI_Wait(&requests[rank % 2], &status));
    CHECK_EQ(count_in(&status, MPI_INT), rank % 2 ? n - n / 3 : n / 3);
    OK(MPI_Wait(&requests[1 - rank % 2], &status));
    CHECK_EQ(peek(all, sizeof all, 0), sizeof all);
    for (int i = 0; i < INTS; i++)
        CHECK_EQ(all[i], owner(i) == size ? -7 : i);

    for (int pass = 0; pass < 4; pass++) {
        if (pass == 2)
            OK(MPI_File_set_size(fh, cut * sizeof(int)));
        int want = pass < 2 ? n : before_cut;
        fill(in, 2 * INTS, -1);
        OK((pass % 2 ? LC(MPI_File_read_at) : LC(MPI_File_read_at_all))(fh, 0, in, n, spaced, &status));
        CHECK_EQ(count_in(&status, MPI_INT), want);
        for (int i = 0; i < n * spacing; i++)
            CHECK_EQ(in[i], i % spacing == 0 && i / spacing < want ? places[i / spacing] : -1);
    }
    MPI_Type_free(&filetype);
    MPI_Type_free(&spaced);
    OK(MPI_File_close(&fh));
}

static long system_calls(const char *kind) {
    char line[80];
    long n = 0;
    FILE *counts = fopen("/proc/thread-self/io", "r"); // absent from some kernels
    while (counts && fgets(line, sizeof line, counts))
        if (strncmp(line, kind, strlen(kind)) == 0)
            n = atol(line + strlen(kind));
    if (counts)
        fclose(counts);
    return n;
}

static void few_system_calls(void) {
    static int values[INTS];
    MPI_File fh = open_with(NULL);
    view_in_turn(fh, 1, size, "native");
    long writes = system_calls("syscw:"), reads = system_calls("syscr:");
    OK(LC(MPI_File_write_at_all)(fh, 0, values, INTS, MPI_INT, &status));
    OK(LC(MPI_File_read_at)(fh, 0, values, INTS, MPI_INT, &status));
    CHECK(system_calls("syscw:") - writes < INTS / 4);
    CHECK(system_calls("syscr:") - reads < INTS / 4);
    OK(MPI_File_close(&fh));
}

// Pieces a gigabyte apart must not cost a round for each chunk between them.
static void sparse(void) {
    int out[3] = {rank, rank + 10, rank + 20}, in[3];
    MPI_File fh = open_with((const char *[]){"cb_buffer_size", "64", NULL});
    view_in_turn(fh, 1, 1 << 28, "native");
    OK(LC(MPI_File_write_all)(fh, out, 3, MPI_INT, &status));
    OK(LC(MPI_File_read_at_all)(fh, 0, in, 3, MPI_INT, &status));
    CHECK_LIST(in, rank, rank + 10, rank + 20);
    CHECK_EQ(length_of(fh), (2ll << 30) + 4 * size);
    OK(MPI_File_close(&fh));
}

static void overlapping_read(void) {
    int out[3] = {1, 2, 3}, in[4];
    MPI_Datatype type;
    MPI_Type_vector(2, 2, 1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_File fh = open_with(NULL);
    OK(LC(MPI_File_write_at_all)(fh, 0, out, rank == 0 ? 3 : 0, MPI_INT, &status));
    CHECK_CLASS(MPI_File_set_view(fh, 0, MPI_INT, type, "native", MPI_INFO_NULL), MPI_ERR_IO);
    MPI_File reader;
    OK(MPI_File_open(WORLD, "data", MPI_MODE_RDONLY, MPI_INFO_NULL, &reader));
    OK(MPI_File_set_view(reader, 0, MPI_INT, type, "native", MPI_INFO_NULL));
    OK(LC(MPI_File_read_all)(reader, in, 4, MPI_INT, &status));
    OK(MPI_File_close(&reader));
    CHECK_LIST(in, 1, 2, 2, 3);
    MPI_Type_free(&type);
    OK(MPI_File_close(&fh));
}

// A long takes 4 bytes there, so the view shrinks with it.
static void external32(void) {
    long out[2] = {0x01020300 + rank, -2}, in[3] = {7, 7, 7};
    unsigned char bytes[8 * MAX_RANKS];
    MPI_Datatype type, triple;
    MPI_Type_create_subarray(1, &size, (int[]){1}, &rank, MPI_ORDER_C, MPI_LONG, &type);
    MPI_Type_contiguous(3, MPI_LONG, &triple);
    MPI_Type_commit(&type);
    MPI_Type_commit(&triple);
    MPI_File fh = open_with(NULL);
    OK(MPI_File_set_view(fh, 0, MPI_LONG, type, "external32", MPI_INFO_NULL));
    offset_t extent;
    OK(LC(MPI_File_get_type_extent)(fh, type, &extent));
    CHECK_EQ(extent, 4 * size);
    OK(LC(MPI_File_write_all)(fh, out, 2, MPI_LONG, &status));
    CHECK_EQ(count_in(&status, MPI_LONG), 2);
    CHECK_EQ(position_of(fh), 2);
    CHECK_EQ(peek(bytes, sizeof bytes, 0), 8 * size);
    CHECK_LIST(bytes + 4 * rank, 1, 2, 3, rank);
    CHECK_LIST(bytes + 4 * (size + rank), 255, 255, 255, 254);
    OK(LC(MPI_File_read_at)(fh, 0, in, 1, triple, &status));
    CHECK_EQ(count_in(&status, MPI_LONG), 2);
    CHECK_LIST(in, out[0], -2, 7);
    MPI_Type_free(&type);
    MPI_Type_free(&triple);
    OK(MPI_File_close(&fh));
}

// The representation "short" stores ints as shorts, and refuses negative ones.
static int shorten(void *buf, MPI_Datatype type, count_t count, void *stored, MPI_Offset position, void *state) {
    CHECK(type == MPI_INT && state == &size);
    for (count_t i = 0; i < count; i++)
        if ((((short *)stored)[i] = ((int *)buf)[position + i]) < 0)
            return MPI_ERR_OTHER;
    return MPI_SUCCESS;
}

static int widen(void *buf, MPI_Datatype type, count_t count, void *stored, MPI_Offset position, void *state) {
    CHECK(type == MPI_INT && state == &size);
    for (count_t i = 0; i < count; i++)
        ((int *)buf)[position + i] = ((short *)stored)[i];
    return MPI_SUCCESS;
}

static int short_extent(MPI_Datatype type, MPI_Aint *extent, void *state) {
    CHECK(type == MPI_INT && state == &size);
    *extent = sizeof(short);
    return MPI_SUCCESS;
}

static void user_representation(void) {
    int out[2] = {rank, 100 + rank}, in[3] = {7, 7, 7};
    short all[2 * MAX_RANKS];
    MPI_Request request;
    OK(LC(MPI_Register_datarep)("short", widen, shorten, short_extent, &size));
    CHECK_CLASS(LC(MPI_Register_datarep)("short", widen, shorten, short_extent, &size), MPI_ERR_DUP_DATAREP);
    CHECK_CLASS(LC(MPI_Register_datarep)("other", widen, shorten, NULL, &size), MPI_ERR_ARG);
    MPI_File fh = open_with(NULL);
    OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "short", MPI_INFO_NULL));
    OK(LC(MPI_File_write_ordered)(fh, out, 2, MPI_INT, &status));
    CHECK_EQ(peek(all, sizeof all, 0), 4 * size);
    CHECK_LIST(all + 2 * rank, rank, 100 + rank);
    OK(LC(MPI_File_iread_at_all)(fh, 2 * size - 2, in, 3, MPI_INT, &request));
    OK(MPI_Wait(&request, &status));
    CHECK_EQ(count_in(&status, MPI_INT), 2);
    CHECK_LIST(in, size - 1, 99 + size, 7);
    out[0] = rank == 0 ? -1 : 1;
    CHECK_CLASS(LC(MPI_File_write_at_all)(fh, rank, out, 1, MPI_INT, &status), MPI_ERR_CONVERSION);
    OK(MPI_File_close(&fh));
}

int main(void) {
    start_in_folder();
    for (int spacing = 1; spacing <= 2; spacing++) {
        irregular(NULL, spacing);
        irregular((const char *[]){"cb_buffer_size", "1001", "cb_nodes", "3", "ind_rd_buffer_size", "50", NULL}, spacing);
        irregular((const char *[]){"cb_buffer_size", "5000", "striping_unit", "4096", "cb_nodes", "1", NULL}, spacing);
        irregular((const char *[]){"collective_buffering", "false", "romio_ds_read", "disable", NULL}, spacing);
    }
    few_system_calls();
    sparse();
    overlapping_read();
    external32();
    user_representation();
    return finish_in_folder();
}
