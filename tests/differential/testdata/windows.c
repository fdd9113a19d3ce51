// Epochs of small one-sided operations. Every rank has a model of the whole window.
#include "player.h"

// No two operations of an epoch use the same cell. The counter, which all ranks use at once, comes last.
enum { CELL = 2112, CELLS = 8, COUNTER = CELLS * CELL, PART = COUNTER + 8, MOST_ACCESSES = 24 };

static _Thread_local struct {
    MPI_Win handle;
    char *mine, *own_memory, (*model)[PART];
    int unit;
} window;

struct access {
    char *origin, *result, *want;
    int bytes;
};

void close_window(void) {
    if (window.model) {
        MUST(MPI_Win_free(&window.handle));
        free(window.own_memory);
        free(window.model);
        window.model = NULL;
    }
}

static void open_window(void) {
    close_window();
    window.unit = PICK(1, 4, 8);
    window.own_memory = one_in(6) ? window.mine = malloc(PART) : NULL;
    if (window.own_memory)
        MUST(MPI_Win_create(window.mine, PART, window.unit, MPI_INFO_NULL, quiet.handle, &window.handle));
    else
        MUST((one_in(3) ? MPI_Win_allocate_shared : MPI_Win_allocate)(PART, window.unit, MPI_INFO_NULL, quiet.handle, &window.mine, &window.handle));
    MUST(MPI_Win_set_errhandler(window.handle, MPI_ERRORS_RETURN));
    window.model = calloc(size, PART);
    for (int r = 0; r < size; r++)
        make_operands(window.model[r], COUNTER / 8, (struct arithmetic){.unit = 8, .real = true}, draw());
    MUST(MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window.handle));
    memcpy(window.mine, window.model[rank], PART);
    MUST(MPI_Win_unlock(rank, window.handle));
    MUST(MPI_Barrier(quiet.handle));
}

static struct access access_cell(int origin, int target, int cell) {
    enum { PUT, GET, ACCUMULATE, FETCH_AND_OP, GET_ACCUMULATE };
    int kind = PICK(PUT, GET, ACCUMULATE, ACCUMULATE, FETCH_AND_OP, FETCH_AND_OP, GET_ACCUMULATE);
    struct arithmetic a = draw_arithmetic();
    if (one_in(4))
        a.op = kind != ACCUMULATE && one_in(2) ? MPI_NO_OP : MPI_REPLACE;
    int count = kind == FETCH_AND_OP ? 1 : one_in(2) ? below(5) : PICK(16, 256, 2048) / a.unit + below(3) - 1;
    int offset = cell * CELL + 8 * below(4), bytes = count * a.unit;
    struct access x = {guarded(bytes), guarded(bytes), guarded(bytes), bytes};
    char *in = x.origin + GUARD, *out = x.result + GUARD, *model = window.model[target] + offset;
    make_operands(in, count, a, draw());
    if (kind != PUT && kind != ACCUMULATE)
        memcpy(x.want + GUARD, model, bytes);
    if (kind == PUT || (kind != GET && a.op == MPI_REPLACE))
        memcpy(model, in, bytes);
    else if (kind != GET && a.op != MPI_NO_OP)
        MUST(MPI_Reduce_local(in, model, count, a.type, a.op));
    if (origin != rank)
        return x;
    MPI_Aint at = offset / window.unit;
    switch (kind) {
    case PUT: MUST(MPI_Put(in, count, a.type, target, at, count, a.type, window.handle)); break;
    case GET: MUST(MPI_Get(out, count, a.type, target, at, count, a.type, window.handle)); break;
    case ACCUMULATE: MUST(MPI_Accumulate(in, count, a.type, target, at, count, a.type, a.op, window.handle)); break;
    case FETCH_AND_OP: MUST(MPI_Fetch_and_op(in, out, a.type, target, at, a.op, window.handle)); break;
    default: MUST(MPI_Get_accumulate(in, count, a.type, out, count, a.type, target, at, count, a.type, a.op, window.handle));
    }
    return x;
}

static void judge_access(int origin, struct access x) {
    if (origin == rank) {
        note("access of %d bytes: result %08x", x.bytes, checksum(x.result, x.bytes + 2 * GUARD));
        expect_bytes("what was fetched, with its guards", x.result, x.want, x.bytes + 2 * GUARD);
    }
    free(x.origin);
    free(x.result);
    free(x.want);
}

static void expect_refusal(int target, MPI_Aint at, int want) {
    int64_t value = 7, result = 7;
    int way = below(3), code = way == 0   ? MPI_Put(&value, 1, MPI_INT64_T, target, at, 1, MPI_INT64_T, window.handle)
                               : way == 1 ? MPI_Get(&result, 1, MPI_INT64_T, target, at, 1, MPI_INT64_T, window.handle)
                                          : MPI_Fetch_and_op(&value, &result, MPI_INT64_T, target, at, MPI_SUM, window.handle);
    note("refused access: class %d", class_of(code));
    EXPECT(class_of(code), want);
    EXPECT(result, 7);
}

// Who gets which ticket is a matter of timing, but each goes out once.
static void draw_tickets(void) {
    int target = below(size), each = 1 + below(20), n = each * size;
    int64_t one = 1, first, ticket, sum = 0;
    memcpy(&first, window.model[target] + COUNTER, sizeof first);
    memcpy(window.model[target] + COUNTER, &(int64_t){first + n}, sizeof first);
    for (int i = 0; i < each; i++) {
        MUST(MPI_Fetch_and_op(&one, &ticket, MPI_INT64_T, target, COUNTER / window.unit, MPI_SUM, window.handle));
        MUST(MPI_Win_flush(target, window.handle));
        sum += ticket - first;
    }
    MUST(MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_INT64_T, MPI_SUM, quiet.handle));
    EXPECT(sum, n * (n - 1) / 2);
}

void epoch(void) {
    if (!window.model || one_in(5))
        open_window();
    enum { FENCE, LOCK_ALL, LOCK } kind = below(3);
    struct access accesses[MOST_ACCESSES];
    int origins[MOST_ACCESSES], used[MAX_RANKS] = {0}, open = 0;
    expect_refusal(below(size), 0, MPI_ERR_RMA_SYNC);
    if (kind != LOCK)
        MUST(kind == FENCE ? MPI_Win_fence(0, window.handle) : MPI_Win_lock_all(0, window.handle));
    for (int n = below(MOST_ACCESSES + 1), first = below(CELLS); n > 0; n--) {
        int origin = below(size), target = below(size), lock = PICK(MPI_LOCK_SHARED, MPI_LOCK_EXCLUSIVE);
        bool flushes = kind != FENCE && one_in(2), locally = one_in(3);
        if (used[target] == CELLS)
            continue;
        if (origin == rank && kind == LOCK)
            MUST(MPI_Win_lock(lock, target, 0, window.handle));
        struct access x = access_cell(origin, target, (first + used[target]++) % CELLS);
        if (origin == rank && flushes)
            MUST((locally ? MPI_Win_flush_local : MPI_Win_flush)(target, window.handle));
        if (flushes)
            judge_access(origin, x);
        else
            origins[open] = origin, accesses[open++] = x;
        if (origin == rank && kind == LOCK)
            MUST(MPI_Win_unlock(target, window.handle));
    }
    if (kind != LOCK) {
        expect_refusal(below(size), COUNTER / window.unit + 1, MPI_ERR_RMA_RANGE);
        expect_refusal(below(size), -1, MPI_ERR_DISP);
        expect_refusal(size, 0, MPI_ERR_RANK);
        if (kind == LOCK_ALL)
            draw_tickets();
        MUST(kind == FENCE ? MPI_Win_fence(MPI_MODE_NOSUCCEED, window.handle) : MPI_Win_unlock_all(window.handle));
    }
    for (int i = 0; i < open; i++)
        judge_access(origins[i], accesses[i]);

    MUST(MPI_Barrier(quiet.handle));
    MUST(MPI_Win_lock(MPI_LOCK_SHARED, rank, 0, window.handle));
    note("window: %08x", checksum(window.mine, PART));
    expect_bytes("the window", window.mine, window.model[rank], PART);
    MUST(MPI_Win_unlock(rank, window.handle));
    MUST(MPI_Barrier(quiet.handle));
}
