// Barriers and small reductions, among nonblocking ones, which the lane does not know.
#include "player.h"

struct arithmetic draw_arithmetic(void) {
    const struct arithmetic types[] = {
        {.type = MPI_INT, .unit = 4},     {.type = MPI_UNSIGNED, .unit = 4}, {.type = MPI_FLOAT, .unit = 4, .real = true},
        {.type = MPI_INT64_T, .unit = 8}, {.type = MPI_UINT64_T, .unit = 8}, {.type = MPI_DOUBLE, .unit = 8, .real = true},
        {.type = MPI_SHORT, .unit = 2},   {.type = MPI_UINT16_T, .unit = 2}, {.type = MPI_SIGNED_CHAR, .unit = 1},
        {.type = MPI_UINT8_T, .unit = 1}, {.type = MPI_AINT, .unit = 8},
    };
    const MPI_Op ops[] = {MPI_SUM, MPI_SUM, MPI_MIN, MPI_MAX, MPI_BXOR};
    struct arithmetic a = types[below(LENGTH(types))];
    a.op = ops[below(LENGTH(ops) - a.real)];
    a.exact = !a.real || one_in(3);
    return a;
}

// Rounding, the payloads of NaNs and the signs of zeros all show the order of operands.
void make_operands(void *to, int count, struct arithmetic a, uint64_t state) {
    scramble(to, (size_t)count * a.unit, state);
    for (int i = 0; i < count && a.real; i++) {
        uint64_t bits = draw_from(&state), nan = bits | (uint64_t)0x7ff8 << 48;
        double value = (int)(bits >> 8 & 0xfff) - 2047.5;
        if (!a.exact && bits % 4 == 0)
            memcpy(&value, &nan, sizeof value);
        else if (!a.exact)
            value = bits % 4 == 1 ? value * 0 : value / 7;
        float single = value;
        memcpy((char *)to + i * a.unit, a.unit == 4 ? (void *)&single : &value, a.unit);
    }
}

struct reduction {
    const struct comm *comm;
    struct arithmetic a;
    int count;
    uint64_t operands;
    bool no_result; // on this rank
    char *in, *out;
    MPI_Request request;
};

// A nonblocking one, which stays open while other steps are played.
static _Thread_local struct reduction open_reduction;

static struct reduction draw_reduction(void) {
    struct reduction r = {.comm = &comms[one_in(2) ? 0 : below(COMMS)]};
    r.a = draw_arithmetic();
    r.count = one_in(2) ? 1 + below(4) : one_in(2) ? below(70) : PICK(32, 256, 1024, 4096, 4096, 5000) / r.a.unit + below(3) - 1;
    r.operands = draw();
    r.in = guarded(r.count * r.a.unit);
    r.out = guarded(r.count * r.a.unit);
    make_operands(r.in + GUARD, r.count, r.a, r.operands + rank);
    return r;
}

static void judge_reduction(struct reduction *r) {
    size_t bytes = r->count * r->a.unit;
    note("reduction of %d x %d bytes: result %08x, input %08x", r->count, r->a.unit, checksum(r->out, bytes + 2 * GUARD),
         checksum(r->in, bytes + 2 * GUARD));
    char *want = guarded(bytes);
    for (int from = 0, terms = 0; from < size && r->a.exact && !r->no_result; from++) {
        if (!may_talk(r->comm, from, rank))
            continue;
        make_operands((terms ? r->in : want) + GUARD, r->count, r->a, r->operands + from);
        if (terms++)
            MUST(MPI_Reduce_local(r->in + GUARD, want + GUARD, r->count, r->a.type, r->a.op));
    }
    if (r->a.exact || r->no_result)
        expect_bytes("a reduction with its guards", r->out, want, bytes + 2 * GUARD);
    free(want);
    free(r->in);
    free(r->out);
    r->comm = NULL;
}

void allreduce(void) {
    struct reduction r = draw_reduction();
    bool in_place = one_in(3) && !r.comm->inter;
    if (in_place)
        memcpy(r.out + GUARD, r.in + GUARD, r.count * r.a.unit);
    MUST(MPI_Allreduce(in_place ? MPI_IN_PLACE : r.in + GUARD, r.out + GUARD, r.count, r.a.type, r.a.op, r.comm->handle));
    judge_reduction(&r);
}

// Each side of a split takes the first of its ranks from the wanted one on.
struct root find_root(const struct comm *c, int wanted) {
    struct root root = {.rank = wanted};
    while (!c->inter && !may_talk(c, root.rank, rank))
        root.rank = (root.rank + 1) % size;
    root.is_root = root.rank == rank;
    root.is_leaf = may_talk(c, root.rank, rank);
    root.argument = root.is_leaf ? c->index[root.rank] : root.is_root ? MPI_ROOT : MPI_PROC_NULL;
    return root;
}

void reduce(void) {
    struct reduction r = draw_reduction();
    struct root root = find_root(r.comm, below(size));
    bool in_place = one_in(3) && root.is_root && !r.comm->inter, no_buffer = one_in(2) && !root.is_root;
    if (in_place)
        memcpy(r.out + GUARD, r.in + GUARD, r.count * r.a.unit);
    MUST(MPI_Reduce(in_place ? MPI_IN_PLACE : r.in + GUARD, no_buffer ? NULL : r.out + GUARD, r.count, r.a.type, r.a.op, root.argument,
                    r.comm->handle));
    r.no_result = !root.is_root;
    judge_reduction(&r);
}

void barrier(void) {
    MPI_Comm comm = comms[below(COMMS)].handle;
    for (int turns = PICK(1, 1, 4); turns > 0; turns--)
        MUST(MPI_Barrier(comm));
}

void finish_collective(void) {
    if (open_reduction.comm) {
        MUST(MPI_Wait(&open_reduction.request, MPI_STATUS_IGNORE));
        judge_reduction(&open_reduction);
    }
}

static void start_reduction(void) {
    finish_collective();
    struct reduction *r = &open_reduction;
    *r = draw_reduction();
    MUST(MPI_Iallreduce(r->in + GUARD, r->out + GUARD, r->count, r->a.type, r->a.op, r->comm->handle, &r->request));
}

void other_collective(void) { (one_in(2) ? start_reduction : finish_collective)(); }
