// Each datatype constructor: the elements it selects, its size and its bounds.
// ranks: 1 2
// build: -DLARGE_COUNT
#include "check.h"
#include <stddef.h>

enum { CELLS = 128, ORIGIN = 32, INT = sizeof(int) };

// Checks that count items of the type select these ints, in this order, when
// sending and when receiving. Bounds are in ints too. Frees the type.
#define CHECK_TYPE(type, count, lb, extent, ...) \
    check_type(&type, count, lb, extent, (int[]){__VA_ARGS__}, LENGTH(((int[]){__VA_ARGS__})))

static void check_type(MPI_Datatype *type, int count, int want_lb, int want_extent, const int *cells, int n) {
    offset_t lb, extent;
    count_t bytes;
    MPI_Type_commit(type);
    LC(MPI_Type_size)(*type, &bytes);
    CHECK_EQ(bytes * count, n * INT);
    LC(MPI_Type_get_extent)(*type, &lb, &extent);
    CHECK_EQ(lb, want_lb * INT);
    CHECK_EQ(extent, want_extent * INT);

    int low = cells[0], high = cells[0];
    for (int i = 0; i < n / count; i++) {
        low = cells[i] < low ? cells[i] : low;
        high = cells[i] > high ? cells[i] : high;
    }
    LC(MPI_Type_get_true_extent)(*type, &lb, &extent);
    CHECK_EQ(lb, low * INT);
    CHECK_EQ(extent, (high - low + 1) * INT);

    int grid[CELLS], flat[CELLS], want[CELLS];
    for (int i = 0; i < CELLS; i++)
        grid[i] = i - ORIGIN;
    MPI_Sendrecv(grid + ORIGIN, count, *type, next(), 0, flat, n, MPI_INT, previous(), 0, WORLD, MPI_STATUS_IGNORE);
    fill(want, CELLS, -99);
    for (int i = 0; i < n; i++) {
        CHECK_EQ(flat[i], cells[i]);
        want[ORIGIN + cells[i]] = cells[i];
    }
    fill(grid, CELLS, -99);
    MPI_Sendrecv(flat, n, MPI_INT, next(), 0, grid + ORIGIN, count, *type, previous(), 0, WORLD, MPI_STATUS_IGNORE);
    CHECK(memcmp(grid, want, sizeof grid) == 0);
    MPI_Type_free(type);
    CHECK_EQ(*type, MPI_DATATYPE_NULL);
}

static void lists(void) {
    MPI_Datatype t;
    LC(MPI_Type_contiguous)(3, MPI_INT, &t);
    CHECK_TYPE(t, 2, 0, 3, 0, 1, 2, 3, 4, 5);
    LC(MPI_Type_vector)(2, 2, 5, MPI_INT, &t);
    CHECK_TYPE(t, 2, 0, 7, 0, 1, 5, 6, 7, 8, 12, 13);
    LC(MPI_Type_vector)(3, 1, -2, MPI_INT, &t);
    CHECK_TYPE(t, 1, -4, 5, 0, -2, -4);
    LC(MPI_Type_create_hvector)(2, 3, 4 * INT, MPI_INT, &t);
    CHECK_TYPE(t, 1, 0, 7, 0, 1, 2, 4, 5, 6);
    LC(MPI_Type_indexed)(3, (count_t[]){2, 0, 1}, (count_t[]){4, 20, 1}, MPI_INT, &t);
    CHECK_TYPE(t, 2, 1, 5, 4, 5, 1, 9, 10, 6);
    LC(MPI_Type_create_hindexed)(2, (count_t[]){1, 2}, (offset_t[]){3 * INT, -2 * INT}, MPI_INT, &t);
    CHECK_TYPE(t, 1, -2, 6, 3, -2, -1);
    LC(MPI_Type_create_indexed_block)(2, 2, (count_t[]){2, 0}, MPI_INT, &t);
    CHECK_TYPE(t, 1, 0, 4, 2, 3, 0, 1); // dense, but not in order
    LC(MPI_Type_create_hindexed_block)(2, 1, (offset_t[]){5 * INT, 2 * INT}, MPI_INT, &t);
    CHECK_TYPE(t, 2, 2, 4, 5, 2, 9, 6);
}

static void nested(void) {
    MPI_Datatype inner, t, resized;
    LC(MPI_Type_vector)(2, 1, 3, MPI_INT, &inner);
    LC(MPI_Type_vector)(2, 2, 3, inner, &t);
    CHECK_TYPE(t, 1, 0, 20, 0, 3, 4, 7, 12, 15, 16, 19);
    LC(MPI_Type_create_struct)(2, (count_t[]){1, 2}, (offset_t[]){8 * INT, INT}, (MPI_Datatype[]){inner, MPI_INT}, &t);
    CHECK_TYPE(t, 1, 1, 11, 8, 11, 1, 2);
    MPI_Type_dup(inner, &t);
    CHECK_TYPE(t, 2, 0, 4, 0, 3, 4, 7);

    LC(MPI_Type_create_resized)(inner, -INT, INT, &resized); // the columns of a matrix
    MPI_Type_free(&inner);                                   // what was built from it lives on
    LC(MPI_Type_contiguous)(2, resized, &t);
    CHECK_TYPE(t, 1, -1, 2, 0, 3, 1, 4);
    CHECK_TYPE(resized, 3, -1, 1, 0, 3, 1, 4, 2, 5);
}

static void arrays(void) {
    MPI_Datatype t;
    count_t sizes[] = {4, 5}, subsizes[] = {2, 3}, starts[] = {1, 2};
    LC(MPI_Type_create_subarray)(2, sizes, subsizes, starts, MPI_ORDER_C, MPI_INT, &t);
    CHECK_TYPE(t, 1, 0, 20, 7, 8, 9, 12, 13, 14);
    LC(MPI_Type_create_subarray)(2, sizes, subsizes, starts, MPI_ORDER_FORTRAN, MPI_INT, &t);
    CHECK_TYPE(t, 1, 0, 20, 9, 10, 13, 14, 17, 18);

    int ways[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC}, blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2};
    LC(MPI_Type_create_darray)(4, 2, 2, sizes, ways, blocks, (int[]){2, 2}, MPI_ORDER_C, MPI_INT, &t);
    CHECK_TYPE(t, 1, 0, 20, 10, 11, 14, 15, 16, 19);
    LC(MPI_Type_create_darray)(4, 1, 2, sizes, ways, blocks, (int[]){2, 2}, MPI_ORDER_FORTRAN, MPI_INT, &t);
    CHECK_TYPE(t, 1, 0, 20, 8, 9, 12, 13);
}

static void structure_padding_and_absolute_addresses(void) {
    struct item { double weight; char mark; } out[2] = {{1.5, 'a'}, {2.5, 'b'}}, in[2] = {0};
    MPI_Datatype item, absolute;
    offset_t lb, extent, fields[] = {offsetof(struct item, weight), offsetof(struct item, mark)};
    LC(MPI_Type_create_struct)(2, (count_t[]){1, 1}, fields, (MPI_Datatype[]){MPI_DOUBLE, MPI_CHAR}, &item);
    MPI_Type_commit(&item);
    LC(MPI_Type_get_extent)(item, &lb, &extent);
    CHECK_EQ(extent, sizeof(struct item));

    MPI_Aint address;
    MPI_Request receive;
    MPI_Get_address(in, &address);
    LC(MPI_Type_create_hindexed)(1, (count_t[]){2}, (offset_t[]){address}, item, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Irecv(MPI_BOTTOM, 1, absolute, previous(), 0, WORLD, &receive);
    MPI_Type_free(&absolute); // the pending receive keeps it alive
    MPI_Send(out, 2, item, next(), 0, WORLD);
    MPI_Wait(&receive, MPI_STATUS_IGNORE);
    CHECK(in[0].weight == 1.5 && in[0].mark == 'a' && in[1].weight == 2.5 && in[1].mark == 'b');
    MPI_Type_free(&item);
}

static void partial_receive(void) {
    int out[] = {1, 2, 3, 4}, in[10] = {0};
    MPI_Datatype triple;
    MPI_Status status;
    count_t elements;
    MPI_Count wide;
    LC(MPI_Type_vector)(3, 1, 2, MPI_INT, &triple);
    MPI_Type_commit(&triple);
    MPI_Sendrecv(out, 4, MPI_INT, next(), 0, in, 2, triple, previous(), 0, WORLD, &status);
    CHECK_LIST(in, 1, 0, 2, 0, 3, 4, 0, 0, 0, 0);
    CHECK_EQ(count_in(&status, triple), MPI_UNDEFINED);
    LC(MPI_Get_elements)(&status, triple, &elements);
    CHECK_EQ(elements, 4);
    MPI_Get_elements_x(&status, triple, &wide);
    CHECK_EQ(wide, 4);
    MPI_Type_free(&triple);
}

static void beyond_32_bits(void) {
    MPI_Datatype huge;
    MPI_Count bytes, lb, extent;
    int narrow;
    LC(MPI_Type_vector)(1 << 20, 1 << 10, 1 << 11, MPI_DOUBLE, &huge);
    MPI_Type_size(huge, &narrow);
    CHECK_EQ(narrow, MPI_UNDEFINED);
    MPI_Type_size_x(huge, &bytes);
    CHECK_EQ(bytes, 1LL << 33);
    MPI_Type_get_extent_x(huge, &lb, &extent);
    CHECK(lb == 0 && extent == (1LL << 34) - 8192);
    MPI_Type_get_true_extent_x(huge, &lb, &extent);
    CHECK(lb == 0 && extent == (1LL << 34) - 8192);
    MPI_Type_free(&huge);
}

static void matching_sizes(void) {
    const int cases[][2] = {{MPI_TYPECLASS_INTEGER, 4}, {MPI_TYPECLASS_INTEGER, 8}, {MPI_TYPECLASS_REAL, 4},
                            {MPI_TYPECLASS_REAL, 8},    {MPI_TYPECLASS_COMPLEX, 8}, {MPI_TYPECLASS_COMPLEX, 16}};
    for (int i = 0; i < LENGTH(cases); i++) {
        MPI_Datatype type;
        int bytes;
        MPI_Type_match_size(cases[i][0], cases[i][1], &type);
        MPI_Type_size(type, &bytes);
        CHECK_EQ(bytes, cases[i][1]);
    }
    MPI_Datatype real;
    double one = 1, sum = 0;
    MPI_Type_match_size(MPI_TYPECLASS_REAL, sizeof one, &real);
    MPI_Allreduce(&one, &sum, 1, real, MPI_SUM, WORLD);
    CHECK(sum == size);
}

int main(void) {
    start();
    lists();
    nested();
    arrays();
    structure_padding_and_absolute_addresses();
    partial_receive();
    beyond_32_bits();
    matching_sizes();
    return finish();
}
