/* The fast lane's barrier and small allreduce. They play the traces of
 * impl/coll/shortcut.go. */
#include "float_traps.h"
#include "lane.h"
#include "lane_transfer.h"

typedef void kernel(MPI_Op op, const void *left, const void *right, void *out, int64_t bytes);

/* The same bits as impl/op's kernels, which a peer may be using: the left
 * operand wins a tie, and the right one's NaN wins a sum. */
#define KERNEL(name, type, wrapping)                                                            \
    static void name(MPI_Op op, const void *left, const void *right, void *out, int64_t bytes) \
    {                                                                                           \
        for (int64_t at = 0; at < bytes; at += sizeof(type)) {                                  \
            type l, r;                                                                          \
            memcpy(&l, (const char *)left + at, sizeof l);                                      \
            memcpy(&r, (const char *)right + at, sizeof r);                                     \
            if (op == MPI_SUM)                                                                  \
                l = (wrapping)(r != r ? r : l) + (wrapping)r;                                   \
            else if (op == MPI_MAX ? r > l : r < l)                                             \
                l = r;                                                                          \
            memcpy((char *)out + at, &l, sizeof l);                                             \
        }                                                                                       \
    }

KERNEL(combine_int32, int32_t, uint32_t)
KERNEL(combine_int64, int64_t, uint64_t)
KERNEL(combine_uint32, uint32_t, uint32_t)
KERNEL(combine_uint64, uint64_t, uint64_t)
KERNEL(combine_float, float, float)
KERNEL(combine_double, double, double)

static kernel *const kernels[256] = {
    [FORMAT_INT32] = combine_int32,   [FORMAT_INT64] = combine_int64,   [FORMAT_UINT32] = combine_uint32,
    [FORMAT_UINT64] = combine_uint64, [FORMAT_FLOAT32] = combine_float, [FORMAT_FLOAT64] = combine_double,
};

struct reduction {
    kernel *combine;
    MPI_Op op;
    const void *in;
    void *out;
    int64_t bytes;
};

INLINE bool play(struct engine *e, const struct comm *c, struct shortcut *s, const struct trace *trace, struct reduction r)
{
    char operand[MAX_SHORTCUT_BYTES];
    const void *value = r.in;
    int32_t tag = (s->progress.started + 1) & (MAX_TAG >> 1); /* coll.serialMask */
    int played = 0;
    for (; played < trace->len; played++) {
        struct step step = trace->steps[played];
        struct transfer t = {.size = r.bytes, .least = r.bytes, .peer = c->first + step.rank * c->stride};
        if (step.action == SEND_VALUE) {
            t.buf = (void *)value;
            t.key = (struct key){s->context, c->rank, tag};
            if (!send_whole(e, &t))
                break;
            continue;
        }
        t.buf = step.action == RECEIVE_VALUE ? r.out : operand;
        t.key = (struct key){s->context, step.rank, tag};
        if (!receive_whole(e, &t))
            break;
        if (r.combine && step.action == COMBINE_BELOW)
            r.combine(r.op, operand, value, r.out, r.bytes);
        else if (r.combine && step.action != RECEIVE_VALUE)
            r.combine(r.op, value, operand, r.out, r.bytes);
        value = r.out;
    }
    if (played < trace->len) {
        s->progress.played = played;
        return false;
    }
    s->progress.started++;
    return true;
}

int gompi_lane_barrier(MPI_Comm comm)
{
    struct engine *e = enter();
    if (!e)
        return 0;
    const struct comm *c = find_comm(comm);
    struct shortcut *s = &gompi_lane.shortcuts[slot_of(comm)];
    return leave(c && s->barrier.len && play(e, c, s, &s->barrier, (struct reduction){0}));
}

int gompi_lane_allreduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op,
                         MPI_Comm comm)
{
    struct transfer out;
    struct engine *e = (op == MPI_SUM || op == MPI_MAX || op == MPI_MIN) && sendbuf && sendbuf != recvbuf ? enter() : NULL;
    if (!e)
        return 0;
    const struct comm *c = find_comm(comm);
    struct shortcut *s = &gompi_lane.shortcuts[slot_of(comm)];
    kernel *combine = kernels[gompi_lane.datatypes[slot_of(datatype)].format];
    if (!c || !s->allreduce.len || !combine || !describe_buffer(&out, recvbuf, count, datatype) || !out.size ||
        out.size > MAX_SHORTCUT_BYTES)
        return leave(0);
    /* A trap here would leave the engine taken and the peers waiting; see crossing.c. */
    if ((combine == combine_double || combine == combine_float) && UNLIKELY(gompi_float_traps()))
        return leave(0);
    struct reduction r = {combine, op, sendbuf == MPI_IN_PLACE ? recvbuf : sendbuf, recvbuf, out.size};
    return leave(play(e, c, s, &s->allreduce, r));
}
