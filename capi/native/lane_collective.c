/* The fast lane's collectives. They play the traces of impl/coll/shortcut.go. */
#include "lane.h"
#include "lane_kernels.h"
#include "lane_receive.h"
#include "lane_send.h"

struct operation {
    kernel *combine;
    MPI_Op op;
    const void *in;
    void *out;
    int64_t bytes;
    struct chore own; /* the rank's block for itself, which Go copies again if it takes over */
};

INLINE bool play(struct engine *e, const struct comm *c, struct shortcut *s, const struct step *steps, int len,
                 struct operation r)
{
    char operand[MAX_SHORTCUT_BLOCK];
    const void *value = r.in;
    int32_t tag = (s->progress.started + 1) & (MAX_TAG >> 1); /* coll.serialMask */
    int played = 0;
    for (; played < len; played++) {
        struct step step = steps[played];
        struct transfer t = {.size = r.bytes, .least = r.bytes, .peer = c->first + step.rank * c->stride};
        if (step.action == SEND_VALUE || step.action == SEND_BLOCK) {
            t.buf = step.action == SEND_BLOCK ? (char *)r.in + step.rank * r.bytes : (void *)value;
            t.key = (struct key){s->context, c->rank, tag};
            if (!send_eager(e, &t, EXCHANGE, &r.own))
                break;
            continue;
        }
        if (r.own.to)
            memmove(r.own.to, r.own.from, r.bytes);
        r.own.to = NULL;
        t.buf = step.action == RECEIVE_BLOCK ? (char *)r.out + step.rank * r.bytes : step.action == RECEIVE_VALUE ? r.out : operand;
        t.key = (struct key){s->context, step.rank, tag};
        if (!receive_whole(e, &t))
            break;
        if (r.combine && step.action == COMBINE_BELOW)
            r.combine(r.op, operand, value, r.out, r.bytes);
        else if (r.combine && step.action != RECEIVE_VALUE)
            r.combine(r.op, value, operand, r.out, r.bytes);
        if (step.action != RECEIVE_BLOCK)
            value = r.out;
    }
    if (played < len) {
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
    return leave(c && s->barrier.len && play(e, c, s, s->barrier.steps, s->barrier.len, (struct operation){0}));
}

INLINE bool serves(const struct trace *trace, int64_t bytes) { return trace->len && bytes >= trace->least && bytes <= trace->most; }

int gompi_lane_reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, const int *root,
                      MPI_Comm comm)
{
    struct transfer in, out;
    struct engine *e = has_kernel(op) ? enter() : NULL;
    if (!e)
        return 0;
    const struct comm *c = find_comm(comm);
    struct shortcut *s = &gompi_lane.shortcuts[slot_of(comm)];
    const struct trace *trace = root ? &s->direct[DIRECT_REDUCE] : &s->allreduce;
    bool leaf = c && root && *root != c->rank;
    struct operation r = {.combine = kernel_for(datatype), .op = op, .in = sendbuf == MPI_IN_PLACE && !leaf ? recvbuf : sendbuf, .out = recvbuf};
    if (!c || !r.combine || !describe_buffer(&in, r.in, count, datatype) || !in.size || !serves(trace, r.bytes = in.size))
        return leave(0);
    if (leaf)
        return leave((unsigned)*root < (unsigned)c->size && play(e, c, s, &(struct step){SEND_VALUE, *root}, 1, r));
    return leave(sendbuf != recvbuf && describe_buffer(&out, recvbuf, count, datatype) && play(e, c, s, trace->steps, trace->len, r));
}

int gompi_lane_exchange(int alltoall, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                        MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm)
{
    struct transfer in, out;
    struct engine *e = enter();
    if (!e)
        return 0;
    const struct comm *c = find_comm(comm);
    struct shortcut *s = &gompi_lane.shortcuts[slot_of(comm)];
    const struct trace *trace = &s->direct[alltoall ? DIRECT_ALLTOALL : DIRECT_ALLGATHER];
    if (!c || !describe_buffer(&in, sendbuf, sendcount, sendtype) || !describe_buffer(&out, recvbuf, recvcount, recvtype) ||
        in.size != out.size || !serves(trace, in.size) || (uintptr_t)sendbuf - (uintptr_t)recvbuf < (uint64_t)c->size * in.size)
        return leave(0);
    struct chore own = {(char *)recvbuf + c->rank * in.size, (const char *)sendbuf + (alltoall ? c->rank * in.size : 0)};
    return leave(play(e, c, s, trace->steps, trace->len, (struct operation){.in = sendbuf, .out = recvbuf, .bytes = in.size, .own = own}));
}

int gompi_lane_bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm)
{
    struct transfer t;
    struct engine *e = enter();
    if (!e)
        return 0;
    const struct comm *c = find_comm(comm);
    struct shortcut *s = &gompi_lane.shortcuts[slot_of(comm)];
    const struct trace *trace = &s->direct[DIRECT_BCAST];
    if (!c || (unsigned)root >= (unsigned)c->size || !describe_buffer(&t, buffer, count, datatype) || !serves(trace, t.size))
        return leave(0);
    struct operation r = {.in = buffer, .out = buffer, .bytes = t.size};
    if (root != c->rank)
        return leave(play(e, c, s, &(struct step){RECEIVE_VALUE, root}, 1, r));
    return leave(play(e, c, s, trace->steps, trace->len, r));
}
