// The predefined operations on C's types, against C's own arithmetic.
// ranks: 2 3
#include "check.h"
#include <complex.h>
#include <stdbool.h>
#include <stdint.h>

enum { N = 131 }; // whole vectors and a tail, at any width

// Small enough that no product overflows, with zeros and negative values.
static int operand(int r, int i) { return (i * (r + 2) + i / 7 + r) % 7 - 2; }

#define REDUCE(T, type, op, unit, expression)                \
    do {                                                     \
        T out[N], in[N];                                     \
        for (int i = 0; i < N; i++)                          \
            out[i] = (T)(operand(rank, i) + (unit));         \
        MPI_Allreduce(out, in, N, type, op, WORLD);          \
        for (int i = 0; i < N; i++) {                        \
            T a = (T)(operand(0, i) + (unit));               \
            for (int r = 1; r < size; r++) {                 \
                T b = (T)(operand(r, i) + (unit));           \
                a = (T)(expression);                         \
            }                                                \
            check_equal(in[i] == a, 1, #op " on " #T, __FILE__, __LINE__); \
        }                                                    \
    } while (0)

#define ARITHMETIC(T, type, unit) REDUCE(T, type, MPI_SUM, unit, a + b); REDUCE(T, type, MPI_PROD, unit, 1LL * a * b)
#define ORDER(T, type) REDUCE(T, type, MPI_MAX, 0, a > b ? a : b); REDUCE(T, type, MPI_MIN, 0, a < b ? a : b)
#define LOGIC(T, type) \
    REDUCE(T, type, MPI_LAND, 0, a && b); REDUCE(T, type, MPI_LOR, 0, a || b); REDUCE(T, type, MPI_LXOR, 0, !a != !b)
#define BITS(T, type) \
    REDUCE(T, type, MPI_BAND, 0, a & b); REDUCE(T, type, MPI_BOR, 0, a | b); REDUCE(T, type, MPI_BXOR, 0, a ^ b)
#define INTEGER(T, type) ARITHMETIC(T, type, 0ULL); ORDER(T, type); LOGIC(T, type); BITS(T, type)
#define REAL(T, type) ARITHMETIC(T, type, 0.5); ORDER(T, type)

// A tie goes to the lower index, which here belongs to the higher rank.
#define LOCATE(T, type, op, better)                                          \
    do {                                                                     \
        struct { T value; int index; } out[N], in[N];                        \
        for (int i = 0; i < N; i++) {                                        \
            out[i].value = operand(rank, i);                                 \
            out[i].index = size - rank;                                      \
        }                                                                    \
        MPI_Allreduce(out, in, N, type, op, WORLD);                          \
        for (int i = 0; i < N; i++) {                                        \
            int best = 0;                                                    \
            for (int r = 1; r < size; r++)                                   \
                best = operand(r, i) better operand(best, i) ? r : best;     \
            CHECK(in[i].value == operand(best, i) && in[i].index == size - best); \
        }                                                                    \
    } while (0)
#define PAIR(T, type) LOCATE(T, type, MPI_MAXLOC, >=); LOCATE(T, type, MPI_MINLOC, <=)

int main(void) {
    start();
    INTEGER(signed char, MPI_SIGNED_CHAR);
    INTEGER(unsigned char, MPI_UNSIGNED_CHAR);
    INTEGER(short, MPI_SHORT);
    INTEGER(unsigned short, MPI_UNSIGNED_SHORT);
    INTEGER(int, MPI_INT);
    INTEGER(unsigned, MPI_UNSIGNED);
    INTEGER(long, MPI_LONG);
    INTEGER(unsigned long, MPI_UNSIGNED_LONG);
    INTEGER(long long, MPI_LONG_LONG);
    INTEGER(int8_t, MPI_INT8_T);
    INTEGER(uint64_t, MPI_UINT64_T);
    REAL(float, MPI_FLOAT);
    REAL(double, MPI_DOUBLE);
    REAL(long double, MPI_LONG_DOUBLE);
    ARITHMETIC(float complex, MPI_C_FLOAT_COMPLEX, I);
    ARITHMETIC(double complex, MPI_C_DOUBLE_COMPLEX, I);
    ARITHMETIC(long double complex, MPI_C_LONG_DOUBLE_COMPLEX, I);
    LOGIC(bool, MPI_C_BOOL);
    BITS(unsigned char, MPI_BYTE);
    PAIR(float, MPI_FLOAT_INT);
    PAIR(double, MPI_DOUBLE_INT);
    PAIR(long double, MPI_LONG_DOUBLE_INT);
    PAIR(short, MPI_SHORT_INT);
    PAIR(int, MPI_2INT);
    PAIR(long, MPI_LONG_INT);
    return finish();
}
