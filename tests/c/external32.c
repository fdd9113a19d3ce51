// external32, byte for byte, and the pair types.
// ranks: 1
// build: -DLARGE_COUNT
// peers: no
#include "check.h"
#include <complex.h>
#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <wchar.h>

#define REP "external32"

static void unpack(const void *in, offset_t bytes, void *out, int count, MPI_Datatype type) {
    offset_t position = 0;
    CHECK_EQ(LC(MPI_Unpack_external)(REP, in, bytes, &position, out, count, type), MPI_SUCCESS);
    CHECK_EQ(position, bytes);
}

static void packs_to(const void *value, MPI_Datatype type, const char *want, offset_t bytes) {
    char packed[64];
    offset_t needed, position = 3;
    memset(packed, '#', sizeof packed);
    LC(MPI_Pack_external_size)(REP, 1, type, &needed);
    CHECK_EQ(needed, bytes);
    LC(MPI_Pack_external)(REP, value, 1, type, packed, 3 + bytes, &position);
    CHECK_EQ(position, 3 + bytes);
    for (int i = 0; i < bytes; i++)
        CHECK_EQ(packed[3 + i], want[i]);
    CHECK(packed[2] == '#' && packed[3 + bytes] == '#');
}

#define SCALAR(T, type, value, bytes)                    \
    do {                                                 \
        T out = value, in;                               \
        memset(&in, 0x55, sizeof in);                    \
        packs_to(&out, type, bytes, sizeof bytes - 1);   \
        unpack(bytes, sizeof bytes - 1, &in, 1, type);   \
        CHECK(in == out);                                \
    } while (0)

#define ZEROS "\0\0\0\0\0\0\0\0\0\0\0\0"

static void scalars(void) {
    MPI_Datatype extended;
    MPI_Type_create_f90_real(18, MPI_UNDEFINED, &extended);
    SCALAR(char, MPI_CHAR, 'a', "a");
    SCALAR(short, MPI_SHORT, -2, "\xff\xfe");
    SCALAR(int, MPI_INT, 0x01020304, "\1\2\3\4");
    SCALAR(long, MPI_LONG, -2, "\xff\xff\xff\xfe");
    SCALAR(unsigned long, MPI_UNSIGNED_LONG, 0xfffffffe, "\xff\xff\xff\xfe");
    SCALAR(long long, MPI_LONG_LONG, 0x0102030405060708, "\1\2\3\4\5\6\7\10");
    SCALAR(__int128, MPI_INTEGER16, 0x01020304, ZEROS "\1\2\3\4");
    SCALAR(wchar_t, MPI_WCHAR, 0xfb01, "\xfb\1");
    SCALAR(bool, MPI_C_BOOL, true, "\1");
    SCALAR(double, MPI_DOUBLE, -2.5, "\xc0\4\0\0\0\0\0\0");
    SCALAR(float complex, MPI_COMPLEX, 1 - 2 * I, "\x3f\x80\0\0\xc0\0\0\0");
    SCALAR(long double, MPI_LONG_DOUBLE, -2.5L, "\xc0\0\x40\0" ZEROS);
    SCALAR(long double, extended, 1 + 0x1p-63L, "\x3f\xff\0\0\0\0\0\0\0\2\0\0\0\0\0\0");
    SCALAR(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, 1 + 2 * I, "\x3f\xff\0\0" ZEROS "\x40\0\0\0" ZEROS);

    int logical;
    unpack("\0\x80\0\0", 4, &logical, 1, MPI_LOGICAL);
    CHECK_EQ(logical, 1);
    struct { long value; int index; } pair = {-1, 2};
    packs_to(&pair, MPI_LONG_INT, "\xff\xff\xff\xff\0\0\0\2", 8);
}

// The compiler's conversion from binary128 is the reference: ties, carries, subnormals, infinities and NaNs.
static void long_doubles(void) {
    const unsigned heads[] = {0, 1, 0x3fff, 0x7ffe, 0x7fff, 0x8000, 0xc123};
    const unsigned __int128 one = 1, half = one << 48, all = (one << 112) - 1;
    const unsigned __int128 fractions[] = {0, 1, half - 1, half, half + 1, 3 * half, all, all - half, all / 7};
    for (int h = 0; h < LENGTH(heads); h++)
        for (int f = 0; f < LENGTH(fractions); f++) {
            unsigned __int128 bits = (unsigned __int128)heads[h] << 112 | fractions[f];
            _Float128 quad;
            long double got;
            char packed[16];
            offset_t position = 0;
            memcpy(&quad, &bits, 16);
            LC(MPI_Pack_external)(REP, &quad, 1, MPI_REAL16, packed, 16, &position);
            unpack(packed, 16, &got, 1, MPI_LONG_DOUBLE);
            CHECK(isnan(quad) ? isnan(got) : got == (long double)quad);
            position = 0;
            LC(MPI_Pack_external)(REP, &got, 1, MPI_LONG_DOUBLE, packed, 16, &position);
            unpack(packed, 16, &quad, 1, MPI_REAL16);
            CHECK(isnan(got) ? isnan(quad) : quad == got);
        }
}

// Every other record of an array, which is long enough to be converted in many pieces.
static void records(void) {
    enum { N = 1000, BYTES = 1 + 3 * 4 + 16 };
    static struct record { char tag; long numbers[3]; long double weight; } out[2 * N], in[2 * N];
    static unsigned char packed[N * BYTES];
    MPI_Datatype record, alternate, copy;
    MPI_Type_create_struct(3, (int[]){1, 3, 1},
                           (MPI_Aint[]){0, offsetof(struct record, numbers), offsetof(struct record, weight)},
                           (MPI_Datatype[]){MPI_CHAR, MPI_LONG, MPI_LONG_DOUBLE}, &record);
    MPI_Type_vector(N, 1, 2, record, &alternate);
    MPI_Type_dup(alternate, &copy);
    MPI_Type_commit(&copy);
    for (int i = 0; i < 2 * N; i++)
        out[i] = (struct record){(char)(i % 100 + 1), {i, -i, 7}, i / 3.0L};
    offset_t position = 0;
    LC(MPI_Pack_external)(REP, out, 1, copy, packed, sizeof packed, &position);
    CHECK_EQ(position, sizeof packed);
    unpack(packed, sizeof packed, in, 1, copy);
    for (int i = 0; i < 2 * N; i += 2) {
        CHECK_LIST(packed + i / 2 * BYTES, i % 100 + 1, 0, 0, i >> 8, i & 255);
        CHECK_LIST(in[i].numbers, i, -i, 7);
        CHECK(in[i].tag == out[i].tag && in[i].weight == out[i].weight && in[i + 1].tag == 0);
    }
    MPI_Type_free(&record);
    MPI_Type_free(&alternate);
    MPI_Type_free(&copy);
}

static void bad_input(void) {
    int data[2] = {0}, packed[2], at = 0;
    offset_t position = 0;
    CHECK_CLASS(LC(MPI_Pack_external)("native", data, 1, MPI_INT, packed, 8, &position), MPI_ERR_UNSUPPORTED_DATAREP);
    CHECK_CLASS(LC(MPI_Pack_external)(REP, data, 2, MPI_INT, packed, 7, &position), MPI_ERR_ARG);
    CHECK_CLASS(LC(MPI_Pack_external)(REP, data, 2, MPI_INT, NULL, 8, &position), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Pack(data, 2, MPI_INT, NULL, 8, &at, WORLD), MPI_ERR_ARG);
    CHECK_CLASS(LC(MPI_Unpack_external)(REP, data, 7, &position, packed, 2, MPI_INT), MPI_ERR_ARG);
    CHECK_CLASS(LC(MPI_Pack_external_size)(REP, -1, MPI_INT, &position), MPI_ERR_COUNT);
    CHECK_EQ(LC(MPI_Pack_external)(REP, NULL, 0, MPI_INT, NULL, 0, &position), MPI_SUCCESS);
    CHECK_EQ(position, 0);
}

static void pairs(void) {
    MPI_Datatype pair;
    MPI_Type_get_value_index(MPI_LONG_DOUBLE, MPI_INT, &pair);
    CHECK_EQ(pair, MPI_LONG_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_INT, MPI_INT, &pair);
    CHECK_EQ(pair, MPI_2INT);
    MPI_Type_get_value_index(MPI_INT, MPI_FLOAT, &pair);
    CHECK_EQ(pair, MPI_DATATYPE_NULL);
    CHECK_CLASS(MPI_Type_get_value_index(MPI_DATATYPE_NULL, MPI_INT, &pair), MPI_ERR_TYPE);
}

int main(void) {
    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    scalars();
    long_doubles();
    records();
    bad_input();
    pairs();
    return finish();
}
