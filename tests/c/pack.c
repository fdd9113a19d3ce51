// Packed data travels as MPI_PACKED and matches the types it was packed from.
// ranks: 1 2
// build: -DLARGE_COUNT
#include "check.h"

int main(void) {
    start();
    MPI_Datatype odd;
    MPI_Type_vector(3, 1, 2, MPI_INT, &odd);
    MPI_Type_commit(&odd);

    char out[256], in[256];
    int numbers[] = {rank, -1, 20, -1, 30};
    double real = rank + 0.5;
    count_t position = 0, for_numbers, for_char, for_real;
    LC(MPI_Pack_size)(1, odd, WORLD, &for_numbers);
    LC(MPI_Pack_size)(1, MPI_CHAR, WORLD, &for_char);
    LC(MPI_Pack_size)(1, MPI_DOUBLE, WORLD, &for_real);
    LC(MPI_Pack)(numbers, 1, odd, out, sizeof out, &position, WORLD);
    count_t numbers_end = position;
    CHECK(position > 0 && position <= for_numbers);
    LC(MPI_Pack)("x", 1, MPI_CHAR, out, sizeof out, &position, WORLD);
    LC(MPI_Pack)(&real, 1, MPI_DOUBLE, out, sizeof out, &position, WORLD);
    CHECK(position <= for_numbers + for_char + for_real);

    MPI_Status status;
    MPI_Sendrecv(out, position, MPI_PACKED, next(), 0, in, sizeof in, MPI_PACKED, previous(), 0, WORLD, &status);
    count_t length = count_in(&status, MPI_PACKED);
    CHECK_EQ(length, position);
    char mark;
    position = 0;
    LC(MPI_Unpack)(in, length, &position, numbers, 3, MPI_INT, WORLD);
    LC(MPI_Unpack)(in, length, &position, &mark, 1, MPI_CHAR, WORLD);
    LC(MPI_Unpack)(in, length, &position, &real, 1, MPI_DOUBLE, WORLD);
    CHECK_LIST(numbers, previous(), 20, 30, -1, 30);
    CHECK(mark == 'x' && real == previous() + 0.5 && position == length);

    // Packed on one side only, either side.
    fill(numbers, 5, 0);
    MPI_Sendrecv(out, numbers_end, MPI_PACKED, next(), 0, numbers, 1, odd, previous(), 0, WORLD, &status);
    CHECK_LIST(numbers, previous(), 0, 20, 0, 30);
    MPI_Sendrecv((int[]){7, 8, 9}, 3, MPI_INT, next(), 0, in, sizeof in, MPI_PACKED, previous(), 0, WORLD, &status);
    position = 0;
    LC(MPI_Unpack)(in, count_in(&status, MPI_PACKED), &position, numbers, 1, odd, WORLD);
    CHECK_LIST(numbers, 7, 0, 8, 0, 9);
    MPI_Type_free(&odd);
    return finish();
}
