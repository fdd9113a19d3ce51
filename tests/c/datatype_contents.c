// A datatype gives back the arguments it was made with.
// ranks: 1
#include "check.h"

static int ints[16], int_count, address_count, type_count;
static MPI_Aint addresses[4];
static MPI_Datatype types[4];

static void decode(MPI_Datatype *type, int want_combiner, int want_ints, int want_addresses, int want_types) {
    int combiner;
    MPI_Type_get_envelope(*type, &int_count, &address_count, &type_count, &combiner);
    CHECK_EQ(combiner, want_combiner);
    CHECK_EQ(int_count, want_ints);
    CHECK_EQ(address_count, want_addresses);
    CHECK_EQ(type_count, want_types);
    MPI_Type_get_contents(*type, int_count, address_count, type_count, ints, addresses, types);
    MPI_Type_free(type);
}

static void constructors(void) {
    MPI_Datatype t;
    MPI_Type_dup(MPI_FLOAT, &t);
    decode(&t, MPI_COMBINER_DUP, 0, 0, 1);
    CHECK_EQ(types[0], MPI_FLOAT);
    MPI_Type_contiguous(3, MPI_INT, &t);
    decode(&t, MPI_COMBINER_CONTIGUOUS, 1, 0, 1);
    CHECK_LIST(ints, 3);
    MPI_Type_vector(2, 3, 4, MPI_INT, &t);
    decode(&t, MPI_COMBINER_VECTOR, 3, 0, 1);
    CHECK_LIST(ints, 2, 3, 4);
    MPI_Type_create_hvector(5, 6, 40, MPI_INT, &t);
    decode(&t, MPI_COMBINER_HVECTOR, 2, 1, 1);
    CHECK_LIST(ints, 5, 6);
    CHECK_LIST(addresses, 40);
    MPI_Type_indexed(2, (int[]){1, 0}, (int[]){7, 9}, MPI_INT, &t);
    decode(&t, MPI_COMBINER_INDEXED, 5, 0, 1);
    CHECK_LIST(ints, 2, 1, 0, 7, 9);
    MPI_Type_create_hindexed(2, (int[]){3, 4}, (MPI_Aint[]){-16, 32}, MPI_INT, &t);
    decode(&t, MPI_COMBINER_HINDEXED, 3, 2, 1);
    CHECK_LIST(ints, 2, 3, 4);
    CHECK_LIST(addresses, -16, 32);
    MPI_Type_create_indexed_block(2, 3, (int[]){8, 1}, MPI_INT, &t);
    decode(&t, MPI_COMBINER_INDEXED_BLOCK, 4, 0, 1);
    CHECK_LIST(ints, 2, 3, 8, 1);
    MPI_Type_create_hindexed_block(2, 1, (MPI_Aint[]){8, 4}, MPI_INT, &t);
    decode(&t, MPI_COMBINER_HINDEXED_BLOCK, 2, 2, 1);
    CHECK_LIST(addresses, 8, 4);
    MPI_Type_create_struct(2, (int[]){1, 2}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_CHAR, MPI_DOUBLE}, &t);
    decode(&t, MPI_COMBINER_STRUCT, 3, 2, 2);
    CHECK(types[0] == MPI_CHAR && types[1] == MPI_DOUBLE);
    MPI_Type_create_resized(MPI_INT, -4, 12, &t);
    decode(&t, MPI_COMBINER_RESIZED, 0, 2, 1);
    CHECK_LIST(addresses, -4, 12);
    MPI_Type_create_subarray(2, (int[]){4, 5}, (int[]){2, 3}, (int[]){1, 0}, MPI_ORDER_C, MPI_INT, &t);
    decode(&t, MPI_COMBINER_SUBARRAY, 8, 0, 1);
    CHECK_LIST(ints, 2, 4, 5, 2, 3, 1, 0, MPI_ORDER_C);
    MPI_Type_create_darray(3, 1, 1, (int[]){9}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2}, (int[]){3},
                           MPI_ORDER_FORTRAN, MPI_INT, &t);
    decode(&t, MPI_COMBINER_DARRAY, 8, 0, 1);
    CHECK_LIST(ints, 3, 1, 1, 9, MPI_DISTRIBUTE_CYCLIC, 2, 3, MPI_ORDER_FORTRAN);
}

static void freed_inner_type_comes_back(void) {
    MPI_Datatype inner, outer;
    MPI_Type_vector(2, 1, 9, MPI_SHORT, &inner);
    MPI_Type_contiguous(2, inner, &outer);
    MPI_Type_free(&inner);
    decode(&outer, MPI_COMBINER_CONTIGUOUS, 1, 0, 1);
    inner = types[0];
    decode(&inner, MPI_COMBINER_VECTOR, 3, 0, 1);
    CHECK_LIST(ints, 2, 1, 9);
    CHECK_EQ(types[0], MPI_SHORT);
}

// A large-count constructor reports its arguments as large counts.
static void large_counts(void) {
    MPI_Datatype t;
    MPI_Count n[4], counts[3];
    int combiner;
    MPI_Type_create_hvector_c(3000000000, 2, 16, MPI_INT, &t);
    MPI_Type_get_envelope_c(t, &n[0], &n[1], &n[2], &n[3], &combiner);
    CHECK_EQ(combiner, MPI_COMBINER_HVECTOR);
    CHECK_LIST(n, 0, 0, 3, 1);
    MPI_Type_get_contents_c(t, 0, 0, 3, 1, ints, addresses, counts, types);
    CHECK_LIST(counts, 3000000000, 2, 16);
    CHECK_EQ(types[0], MPI_INT);
    MPI_Type_free(&t);
}

int main(void) {
    int combiner;
    start();
    MPI_Type_get_envelope(MPI_DOUBLE_INT, &int_count, &address_count, &type_count, &combiner);
    CHECK_EQ(combiner, MPI_COMBINER_NAMED);
    constructors();
    freed_inner_type_comes_back();
    large_counts();
    return finish();
}
