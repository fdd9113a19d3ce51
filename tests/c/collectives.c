// The collectives that move data, in every form, from every root, with and without
// MPI_IN_PLACE. Arguments that do not count on a rank are passed as rubbish.
// ranks: 1 2 3 5 8
// build: -DLARGE_COUNT
#include "forms.h"

enum { LARGE = 20000, GAP = 2, NONE = -1 };
static int *out, *in;
static count_t counts[MAX_RANKS];
static displ_t displs[MAX_RANKS];

// Element i of the block that goes from one rank to another.
static int element(int from, int to, int i) { return i * 1024 + from * MAX_RANKS + to; }

static void write_block(int *block, int n, int from, int to) {
    for (int i = 0; i < n; i++)
        block[i] = element(from, to, i);
}

static void check_block(const int *block, int n, int from, int to) {
    for (int i = 0; i < n; i++)
        CHECK_EQ(block[i], element(from, to, i));
}

// Lays out one block per rank and clears both buffers. Irregular blocks differ
// in length, some being empty, and lie in reverse order with gaps.
static int lay_out(int n, int irregular, int shift) {
    int end = 0;
    for (int i = 0; i < size; i++) {
        int r = irregular ? size - 1 - i : i;
        counts[r] = irregular ? n * ((r + shift + 1) % 3) : n;
        displs[r] = end;
        end += counts[r] + irregular * GAP;
    }
    fill(out, end + 1, NONE);
    fill(in, end + 1, NONE);
    return end;
}

static void check_blocks(int end, int to) {
    int written = 0;
    for (int r = 0; r < size; r++) {
        check_block(in + displs[r], counts[r], r, to);
        written += counts[r];
    }
    for (int i = 0; i <= end; i++)
        written -= in[i] != NONE;
    CHECK_EQ(written, 0); // nothing landed outside the blocks
}

static void broadcast(int n, int root) {
    fill(in, n + 1, NONE);
    if (rank == root)
        write_block(in, n, root, 0);
    COLLECTIVE(Bcast, Ibcast, in, n, MPI_INT, root, WORLD);
    check_block(in, n, root, 0);
    CHECK_EQ(in[n], NONE);
}

static void gather(int n, int root, int irregular, int in_place) {
    int end = lay_out(n, irregular, 0), here = rank == root;
    in_place = in_place && here;
    write_block(in_place ? in + displs[rank] : out, counts[rank], rank, root);
    void *send = in_place ? MPI_IN_PLACE : out, *receive = here ? in : NULL;
    MPI_Datatype send_type = in_place ? MPI_DATATYPE_NULL : MPI_INT, type = here ? MPI_INT : MPI_DATATYPE_NULL;
    if (irregular)
        COLLECTIVE(Gatherv, Igatherv, send, counts[rank], send_type, receive, here ? counts : NULL, here ? displs : NULL, type, root, WORLD);
    else
        COLLECTIVE(Gather, Igather, send, n, send_type, receive, here ? n : -1, type, root, WORLD);
    if (here)
        check_blocks(end, root);
}

static void scatter(int n, int root, int irregular, int in_place) {
    int here = rank == root;
    lay_out(n, irregular, 0);
    in_place = in_place && here;
    for (int r = 0; here && r < size; r++)
        write_block(out + displs[r], counts[r], root, r);
    void *send = here ? out : NULL, *receive = in_place ? MPI_IN_PLACE : in;
    MPI_Datatype send_type = here ? MPI_INT : MPI_DATATYPE_NULL, type = in_place ? MPI_DATATYPE_NULL : MPI_INT;
    if (irregular)
        COLLECTIVE(Scatterv, Iscatterv, send, here ? counts : NULL, here ? displs : NULL, send_type, receive, counts[rank], type, root, WORLD);
    else
        COLLECTIVE(Scatter, Iscatter, send, here ? n : -1, send_type, receive, n, type, root, WORLD);
    check_block(in_place ? out + displs[rank] : in, counts[rank], root, rank);
    CHECK_EQ(in[counts[rank]], NONE);
}

static void allgather(int n, int irregular, int in_place) {
    int end = lay_out(n, irregular, 0);
    write_block(in_place ? in + displs[rank] : out, counts[rank], rank, 0);
    void *send = in_place ? MPI_IN_PLACE : out;
    MPI_Datatype send_type = in_place ? MPI_DATATYPE_NULL : MPI_INT;
    if (irregular)
        COLLECTIVE(Allgatherv, Iallgatherv, send, counts[rank], send_type, in, counts, displs, MPI_INT, WORLD);
    else
        COLLECTIVE(Allgather, Iallgather, send, n, send_type, in, n, MPI_INT, WORLD);
    check_blocks(end, 0);
}

static void alltoall(int n, char variant, int in_place) {
    int end = lay_out(n, variant != ' ', rank); // shifted so that both ends of a pair agree
    displ_t bytes[MAX_RANKS];
    MPI_Datatype types[MAX_RANKS];
    for (int r = 0; r < size; r++) {
        write_block((in_place ? in : out) + displs[r], counts[r], rank, r);
        bytes[r] = displs[r] * sizeof(int);
        types[r] = (r + rank) % 2 ? MPI_INT : MPI_UNSIGNED;
    }
    void *send = in_place ? MPI_IN_PLACE : out;
    if (variant == 'w')
        COLLECTIVE(Alltoallw, Ialltoallw, send, counts, bytes, types, in, counts, bytes, types, WORLD);
    else if (variant == 'v')
        COLLECTIVE(Alltoallv, Ialltoallv, send, counts, displs, MPI_INT, in, counts, displs, MPI_INT, WORLD);
    else
        COLLECTIVE(Alltoall, Ialltoall, send, n, MPI_INT, in, n, MPI_INT, WORLD);
    check_blocks(end, rank);
}

// Rows on one side are columns on the other.
static void differing_layouts(int n) {
    MPI_Datatype strided, column;
    MPI_Type_vector(n, 1, size, MPI_INT, &strided);
    MPI_Type_create_resized(strided, 0, sizeof(int), &column);
    MPI_Type_commit(&column);
    write_block(out, n, rank, 0);
    COLLECTIVE(Allgather, Iallgather, out, n, MPI_INT, in, 1, column, WORLD);
    for (int i = 0; i < n * size; i++)
        CHECK_EQ(in[i], element(i % size, 0, i / size));
    fill(out, n * size, NONE);
    COLLECTIVE(Alltoall, Ialltoall, in, 1, column, out, n, MPI_INT, WORLD);
    for (int r = 0; r < size; r++)
        check_block(out + r * n, n, rank, 0);
    if (rank == 0)
        COLLECTIVE(Bcast, Ibcast, in + size - 1, 1, column, 0, WORLD);
    else
        COLLECTIVE(Bcast, Ibcast, out, n, MPI_INT, 0, WORLD);
    check_block(out, n, rank == 0 ? 0 : size - 1, 0);
    MPI_Type_free(&strided);
    MPI_Type_free(&column);
}

// Nobody leaves before the late rank has entered: a rank that left would send
// the message that the late one looks for.
static void barrier(int late) {
    int left = 0, tag = late * FORMS + form;
    for (int i = 0; rank == late && i < 2000 && !left; i++)
        MPI_Iprobe(MPI_ANY_SOURCE, tag, WORLD, &left, MPI_STATUS_IGNORE);
    CHECK(!left);
    BARRIER(WORLD);
    if (rank != late)
        MPI_Send(NULL, 0, MPI_INT, late, tag, WORLD);
    for (int r = 1; rank == late && r < size; r++)
        MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, tag, WORLD, MPI_STATUS_IGNORE);
}

int main(void) {
    const int lengths[] = {0, 1, 300, LARGE};
    start();
    out = allocate((size * (2 * LARGE + GAP) + 1) * sizeof(int));
    in = allocate((size * (2 * LARGE + GAP) + 1) * sizeof(int));
    for (int i = 0; i < FORMS * LENGTH(lengths); i++) {
        int n = lengths[i / FORMS];
        form = i % FORMS;
        for (int root = n == LARGE ? size - 1 : 0; root < size; root++) {
            broadcast(n, root);
            for (int way = 0; way < 4; way++) {
                gather(n, root, way % 2, way / 2);
                scatter(n, root, way % 2, way / 2);
            }
        }
        for (int in_place = 0; in_place < 2; in_place++) {
            allgather(n, 0, in_place);
            allgather(n, 1, in_place);
            for (const char *variant = " vw"; *variant; variant++)
                alltoall(n, *variant, in_place);
        }
        differing_layouts(n);
    }
    for (form = 0; form < FORMS; form++) {
        barrier(0);
        barrier(size - 1);
    }
    return finish();
}
