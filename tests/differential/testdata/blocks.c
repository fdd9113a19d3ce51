// The collectives that only move data. Each rank lays its blocks out in a way of its own.
#include "transfer.h"

enum kind { ALLTOALL, ALLGATHER, BCAST };

// A buffer of blocks, each of count elements.
struct blocks {
    enum shape shape;
    int count, unit, items;
    MPI_Datatype type;
    size_t bytes;
    char *memory, *want;
};

#define BLOCKS_OF(b) (b).memory + GUARD, (b).items, (b).type

static enum shape draw_own_shape(void) {
    enum shape own = PLAIN;
    bool varies = one_in(3);
    for (int r = 0; r < size && varies; r++) {
        enum shape shape = PICK(PLAIN, PLAIN, BLOCKS, STRIDED);
        own = r == rank ? shape : own;
    }
    return own;
}

static struct blocks new_blocks(const struct comm *c, int count) {
    struct blocks b = {.shape = draw_own_shape(), .count = count, .unit = c->unit, .items = count, .type = c->element};
    if (b.shape == BLOCKS)
        MUST(MPI_Type_contiguous(count, c->element, &b.type));
    if (b.shape == STRIDED)
        MUST(MPI_Type_create_resized(c->element, 0, 2 * c->unit, &b.type));
    if (b.shape != PLAIN)
        MUST(MPI_Type_commit(&b.type));
    b.items = b.shape == BLOCKS ? 1 : count;
    b.bytes = (size_t)size * count * c->unit * (b.shape == STRIDED ? 2 : 1);
    b.memory = guarded(b.bytes);
    b.want = guarded(b.bytes);
    return b;
}

// Says what a block must hold in the end, and whether it does so from the start.
static void set_block(struct blocks *b, int index, uint64_t content, bool given) {
    size_t unit = b->unit, stride = b->shape == STRIDED ? 2 * unit : unit, start = GUARD + index * b->count * stride;
    char *data = b->want + start;
    scramble(data, b->count * unit, content);
    for (int i = b->count - 1; i > 0 && b->shape == STRIDED; i--) {
        memcpy(data + i * stride, data + i * unit, unit);
        memset(data + i * unit, UNTOUCHED, unit);
    }
    if (given)
        memcpy(b->memory + start, data, b->count * stride);
}

static void judge_blocks(struct blocks *b, bool modelled) {
    note("blocks of %d x %d bytes in shape %d: %08x", b->count, b->unit, b->shape, checksum(b->memory, b->bytes + 2 * GUARD));
    if (modelled)
        expect_bytes("blocks with their guards", b->memory, b->want, b->bytes + 2 * GUARD);
    if (b->shape != PLAIN)
        MUST(MPI_Type_free(&b->type));
    free(b->memory);
    free(b->want);
}

static void move_once(const struct comm *c, enum kind kind) {
    int count = one_in(2) ? below(40) / c->unit : PICK(32, 256, 2048, 4096, 4096, 20000, one_in(4) ? 131072 : 8192) / c->unit + below(3) - 1;
    int root = below(size), odd_one = below(size), error = PICK(-1, 1);
    bool in_place = kind != BCAST && !c->inter && one_in(5);
    // One rank's count is off. The model has no result for that, but the lane must not change it.
    // In a larger job the ranks might choose different algorithms.
    bool mismatch = one_in(12) && count > 1 && !c->inter && !in_place && size <= 8;
    uint64_t content = draw();
    count += mismatch && rank == odd_one ? error : 0;
    struct blocks out = new_blocks(c, count), in = new_blocks(c, count);
    int code;
    if (kind == BCAST) {
        struct root part = find_root(c, root);
        if (part.is_root || part.is_leaf)
            set_block(&in, 0, content + part.rank, part.is_root);
        code = MPI_Bcast(BLOCKS_OF(in), part.argument, c->handle);
    } else {
        int apart = kind == ALLTOALL ? MAX_RANKS : 0;
        for (int r = 0; r < size; r++) {
            if (!may_talk(c, r, rank))
                continue;
            set_block(in_place ? &in : &out, apart ? c->index[r] : in_place ? c->index[rank] : 0, content + rank + r * apart, true);
            set_block(&in, c->index[r], content + r + rank * apart, false);
        }
        code = (apart ? MPI_Alltoall : MPI_Allgather)(in_place ? MPI_IN_PLACE : out.memory + GUARD, out.items, out.type, BLOCKS_OF(in), c->handle);
    }
    note("collective %d: class %d", kind, class_of(code));
    EXPECT(mismatch ? MPI_SUCCESS : code, MPI_SUCCESS);
    judge_blocks(&out, true);
    judge_blocks(&in, !mismatch);
}

// In a series, some ranks get ahead of the others.
void move_blocks(void) {
    const struct comm *c = &comms[one_in(2) ? 0 : below(COMMS)];
    enum kind kind = below(3);
    for (int turns = PICK(1, 1, 4); turns > 0; turns--)
        move_once(c, kind);
}

// All ranks pass the same bad argument, so nothing may be sent or received.
void misuse_collective(void) {
    enum { REDUCE = BCAST + 1 };
    int out[MAX_RANKS] = {0}, in[MAX_RANKS] = {7}, kind = below(REDUCE + 1), count = 1, root = below(size), want;
    void *sendbuf = out, *recvbuf = in;
    MPI_Datatype type = MPI_INT;
    MPI_Comm comm = comms[0].handle;
    switch (below(6)) {
    case 0: sendbuf = recvbuf = NULL, want = MPI_ERR_BUFFER; break;
    case 1: sendbuf = recvbuf = MPI_IN_PLACE, want = MPI_ERR_BUFFER; break;
    case 2: count = -1, want = MPI_ERR_COUNT; break;
    case 3: type = MPI_DATATYPE_NULL, want = MPI_ERR_TYPE; break;
    case 4: comm = MPI_COMM_NULL, want = MPI_ERR_COMM; break;
    default:
        root = PICK(size, MPI_PROC_NULL, MPI_ROOT);
        want = kind >= BCAST ? MPI_ERR_ROOT : MPI_ERR_BUFFER;
        sendbuf = kind == ALLTOALL ? in : kind == ALLGATHER ? &in[rank] : out;
    }
    int code = kind == REDUCE  ? MPI_Reduce(sendbuf, recvbuf, count, type, MPI_SUM, root, comm)
               : kind == BCAST ? MPI_Bcast(recvbuf, count, type, root, comm)
                               : (kind == ALLTOALL ? MPI_Alltoall : MPI_Allgather)(sendbuf, count, type, recvbuf, count, type, comm);
    note("misuse of collective %d: class %d", kind, class_of(code));
    EXPECT(class_of(code), want);
    EXPECT(in[0], 7);
}
