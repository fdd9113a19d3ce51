/* The reductions that the fast lane knows. */
#ifndef GOMPI_LANE_KERNELS_H
#define GOMPI_LANE_KERNELS_H

#include "float_traps.h"
#include "lane_transfer.h"

typedef void kernel(MPI_Op op, const void *left, const void *right, void *out, int64_t bytes);

#define VECTOR __attribute__((vector_size(16)))
typedef uint64_t VECTOR bits;

INLINE bits choose(bits mask, bits yes, bits no) { return (mask & yes) | (~mask & no); }

/* The same bits as impl/op's kernels, which a peer may be using: the left
 * operand wins a tie, and the right one's NaN wins a sum. */
#define KERNEL(name, type, wrapping)                                                                            \
    INLINE void name##_by(MPI_Op op, const char *left, const char *right, char *out, int64_t bytes)             \
    {                                                                                                           \
        int64_t at = 0;                                                                                         \
        for (type VECTOR l, r; at + (int64_t)sizeof l <= bytes; at += sizeof l) {                               \
            memcpy(&l, left + at, sizeof l);                                                                    \
            memcpy(&r, right + at, sizeof r);                                                                   \
            bits won = choose((bits)(op == MPI_SUM ? r != r : op == MPI_MAX ? r > l : r < l), (bits)r, (bits)l); \
            if (op == MPI_SUM)                                                                                  \
                won = (bits)((wrapping VECTOR)won + (wrapping VECTOR)r);                                        \
            memcpy(out + at, &won, sizeof won);                                                                 \
        }                                                                                                       \
        for (type l, r; at < bytes; at += sizeof l) {                                                           \
            memcpy(&l, left + at, sizeof l);                                                                    \
            memcpy(&r, right + at, sizeof r);                                                                   \
            if (op == MPI_SUM)                                                                                  \
                l = (wrapping)(r != r ? r : l) + (wrapping)r;                                                   \
            else if (op == MPI_MAX ? r > l : r < l)                                                             \
                l = r;                                                                                          \
            memcpy(out + at, &l, sizeof l);                                                                     \
        }                                                                                                       \
    }                                                                                                           \
    static void name(MPI_Op op, const void *left, const void *right, void *out, int64_t bytes)                  \
    {                                                                                                           \
        if (op == MPI_SUM)                                                                                      \
            name##_by(MPI_SUM, left, right, out, bytes);                                                        \
        else if (op == MPI_MAX)                                                                                 \
            name##_by(MPI_MAX, left, right, out, bytes);                                                        \
        else                                                                                                    \
            name##_by(MPI_MIN, left, right, out, bytes);                                                        \
    }

KERNEL(combine_int8, int8_t, uint8_t)
KERNEL(combine_int16, int16_t, uint16_t)
KERNEL(combine_int32, int32_t, uint32_t)
KERNEL(combine_int64, int64_t, uint64_t)
KERNEL(combine_uint8, uint8_t, uint8_t)
KERNEL(combine_uint16, uint16_t, uint16_t)
KERNEL(combine_uint32, uint32_t, uint32_t)
KERNEL(combine_uint64, uint64_t, uint64_t)
KERNEL(combine_float, float, float)
KERNEL(combine_double, double, double)

static kernel *const kernels[256] = {
    [FORMAT_INT8] = combine_int8,     [FORMAT_INT16] = combine_int16,   [FORMAT_INT32] = combine_int32,
    [FORMAT_INT64] = combine_int64,   [FORMAT_UINT8] = combine_uint8,   [FORMAT_UINT16] = combine_uint16,
    [FORMAT_UINT32] = combine_uint32, [FORMAT_UINT64] = combine_uint64, [FORMAT_FLOAT32] = combine_float,
    [FORMAT_FLOAT64] = combine_double,
};

INLINE bool has_kernel(MPI_Op op) { return op == MPI_SUM || op == MPI_MAX || op == MPI_MIN; }

/* The caller checks that the handle is valid. */
INLINE kernel *kernel_for(MPI_Datatype datatype)
{
    kernel *k = kernels[gompi_lane.datatypes[slot_of(datatype)].format];
    /* A trap would leave the engine taken and the peers waiting; see crossing.c. */
    return (k == combine_double || k == combine_float) && UNLIKELY(gompi_float_traps()) ? NULL : k;
}

#endif
