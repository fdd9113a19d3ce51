// Every reducing collective in every form, with and without MPI_IN_PLACE, under MPI_SUM and
// under a user operation that does not commute, on a type with a hole.
// ranks: 1 2 3 5 8
// build: -DLARGE_COUNT
// repeat: 5
#include "forms.h"

// The function x -> scale * x + shift.
typedef struct { unsigned scale, hole, shift; } item;
enum { LARGE = 12000, HOLE = 77 };

static item *out, *in;
static MPI_Datatype type;
static MPI_Op op;
static int per_item; // elements of the type in an item

static item combine(item left, item right) {
    if (op == MPI_SUM)
        return (item){left.scale + right.scale, left.hole + right.hole, left.shift + right.shift};
    return (item){left.scale * right.scale, right.hole, left.scale * right.shift + left.shift};
}

static void compose(void *left, void *right, count_t *n, MPI_Datatype *given) {
    const item *a = left;
    item *b = right;
    CHECK_EQ(*given, type);
    for (count_t i = 0; i < *n; i++) {
        item both = combine(a[i], b[i]);
        b[i].scale = both.scale;
        b[i].shift = both.shift;
    }
}

static item operand(int r, int i) { return (item){2 * (r + i) + 3, HOLE, 5 * r + i + 1}; }

// Returns the send buffer for n operands.
static void *prepare(int n, int in_place) {
    for (int i = 0; i <= n; i++) {
        out[i] = operand(rank, i);
        in[i] = in_place ? out[i] : (item){0, HOLE, 0};
    }
    return in_place ? MPI_IN_PLACE : out;
}

// Checks n results, from operand first on, over the lowest ranks.
static void check_results(int n, int first, int ranks) {
    for (int i = 0; i < n; i++) {
        item want = operand(0, first + i);
        for (int r = 1; r < ranks; r++)
            want = combine(want, operand(r, first + i));
        CHECK_EQ(in[i].scale, want.scale);
        CHECK_EQ(in[i].hole, want.hole);
        CHECK_EQ(in[i].shift, want.shift);
    }
}

static void every_collective(int n, int in_place) {
    count_t count = n * per_item, counts[MAX_RANKS];
    for (int root = 0; root < size; root++) {
        void *send = prepare(n, in_place && rank == root);
        COLLECTIVE(Reduce, Ireduce, send, rank == root ? in : NULL, count, type, op, root, WORLD);
        check_results(rank == root ? n : 0, 0, size);
    }
    COLLECTIVE(Allreduce, Iallreduce, prepare(n, in_place), in, count, type, op, WORLD);
    check_results(n, 0, size);
    CHECK_EQ(in[n].scale, in_place ? operand(rank, n).scale : 0);
    for (int i = 0; i < n; i++)
        CHECK_EQ(out[i].shift, operand(rank, i).shift);

    COLLECTIVE(Scan, Iscan, prepare(n, in_place), in, count, type, op, WORLD);
    check_results(n, 0, rank + 1);
    COLLECTIVE(Exscan, Iexscan, prepare(n, in_place), in, count, type, op, WORLD);
    check_results(rank > 0 ? n : 0, 0, rank);
    COLLECTIVE(Reduce_scatter_block, Ireduce_scatter_block, prepare(n * size, in_place), in, count, type, op, WORLD);
    check_results(n, n * rank, size);

    int total = 0, first = 0;
    for (int r = 0; r < size; r++) {
        counts[r] = (r + 1) % 3 * count;
        first = r == rank ? total : first;
        total += counts[r] / per_item;
    }
    COLLECTIVE(Reduce_scatter, Ireduce_scatter, prepare(total, in_place), in, counts, type, op, WORLD);
    check_results(counts[rank] / per_item, first, size);
}

static void every_length(void) {
    const int lengths[] = {0, 1, 7, 500, LARGE};
    for (int i = 0; i < FORMS * LENGTH(lengths); i++) {
        form = i % FORMS;
        every_collective(lengths[i / FORMS], 0);
        every_collective(lengths[i / FORMS], 1);
    }
    out[0] = operand(0, 0);
    in[0] = operand(1, 0);
    LC(MPI_Reduce_local)(out, in, per_item, type, op);
    check_results(1, 0, 2);
}

int main(void) {
    int commutes = -1;
    start();
    out = allocate((2 * size * LARGE + 1) * sizeof(item));
    in = allocate((2 * size * LARGE + 1) * sizeof(item));

    op = MPI_SUM, type = MPI_UNSIGNED, per_item = 3;
    every_length();
    MPI_Op_commutative(op, &commutes);
    CHECK_EQ(commutes, 1);

    LC(MPI_Op_create)(compose, 0, &op);
    MPI_Type_vector(2, 1, 2, MPI_UNSIGNED, &type);
    MPI_Type_commit(&type);
    per_item = 1;
    every_length();
    MPI_Op_commutative(op, &commutes);
    CHECK_EQ(commutes, 0);
    MPI_Op_free(&op);
    CHECK_EQ(op, MPI_OP_NULL);
    MPI_Type_free(&type);
    return finish();
}
