// A ring of ranks that trade wide halos, with a checkpoint every argv[1] steps, if that is not 0.
#include "kills.h"

enum { STEPS = 40, HALO = 6000, CELLS = 3 * HALO };

static struct {
    long step;
    unsigned long long cells[CELLS], total;
} state;
static unsigned long long halos[2][HALO];

static void exchange(MPI_Comm ring, int rank, int size) {
    MPI_Request requests[4];
    int left = (rank + size - 1) % size, right = (rank + 1) % size, width = state.step % 3 ? 5 : HALO, which;
    MPI_Irecv(halos[0], width, MPI_UNSIGNED_LONG_LONG, left, 0, ring, &requests[0]);
    MPI_Irecv(halos[1], width, MPI_UNSIGNED_LONG_LONG, right, 1, ring, &requests[1]);
    MPI_Isend(state.cells + CELLS - width, width, MPI_UNSIGNED_LONG_LONG, right, 0, ring, &requests[2]);
    MPI_Issend(state.cells, width, MPI_UNSIGNED_LONG_LONG, left, 1, ring, &requests[3]);
    for (int i = 0; i < 4; i++)
        MPI_Waitany(4, requests, &which, MPI_STATUS_IGNORE);
    for (int i = 0; i < CELLS; i++)
        state.cells[i] = mix(state.cells[i], halos[i & 1][i % width] + state.cells[(i + 1) % CELLS]);
}

int main(int argc, char **argv) {
    plan_death();
    MPI_Init(&argc, &argv);
    int rank, size, every = atoi(argv[1]), seed = 0, restored = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    require(rank != 0 || scanf("%d", &seed) == 1, "the input");
    MPI_Bcast(&seed, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Comm ring, half;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &ring);
    MPI_Comm_rank(ring, &rank);
    printf("%d: seed %d\n", rank, seed);
    for (int i = 0; i < CELLS; i++)
        state.cells[i] = mix(seed + rank, i);
    may_die();
    if (every) {
        MPIX_Checkpoint_protect("state", &state, sizeof state);
        MPIX_Checkpoint_restore(&restored);
    }
    if (restored)
        fprintf(stderr, "%d goes on at step %ld\n", rank, state.step);
    for (; state.step < STEPS; state.step++) {
        may_die();
        if (every && state.step % every == 1)
            MPIX_Checkpoint();
        // This message is in flight at the next step's checkpoint.
        unsigned long long late = 0, sum;
        if (state.step > 0)
            MPI_Recv(&late, 1, MPI_UNSIGNED_LONG_LONG, (rank + 1) % size, 2, ring, MPI_STATUS_IGNORE);
        exchange(ring, rank, size);
        if (state.step < STEPS - 1)
            MPI_Send(&state.cells[7], 1, MPI_UNSIGNED_LONG_LONG, (rank + size - 1) % size, 2, ring);
        MPI_Request request;
        MPI_Comm_split(ring, rank % 2, 0, &half);
        MPI_Iallreduce(&state.cells[0], &sum, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, state.step % 2 ? ring : half, &request);
        for (int done = 0; !done;)
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Comm_free(&half);
        state.total = mix(state.total, sum + late);
        printf("%d: step %02ld: %llx\n", rank, state.step, state.total);
    }
    finalize();
    return 0;
}
