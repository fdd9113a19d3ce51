// 256 ranks fit on a small host, since a rank pays only for the peers it talks to.
// ranks: 256
// alone: yes
// peers: no
// repeat: 24
#define MAX_RANKS 256
#include <sys/resource.h>

#include "check.h"

enum { BLOCK = 256, FEW_PEERS_LIMIT = 16 * 1000 * 1000, ALL_PEERS_LIMIT = 32 * 1000 * 1000 };

static int out[MAX_RANKS][BLOCK], in[MAX_RANKS][BLOCK];

static void check_resident(const char *after, long limit) {
    long bytes = peak_bytes(), most;
    MPI_Reduce(&bytes, &most, 1, MPI_LONG, MPI_MAX, 0, WORLD);
    if (rank == 0)
        printf("after %s, the largest rank has had %.1f MB resident\n", after, most / 1e6);
    CHECK(bytes < limit);
}

int main(void) {
    start();
    for (int round = 0; round < 50; round++) {
        int sum;
        fill(out[0], BLOCK, rank + round);
        MPI_Sendrecv(out[0], BLOCK, MPI_INT, next(), 0, in[0], BLOCK, MPI_INT, previous(), 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Allreduce(&in[0][BLOCK - 1], &sum, 1, MPI_INT, MPI_SUM, WORLD);
        CHECK_EQ(sum, size * (size - 1) / 2 + size * round);
    }
    check_resident("a ring and an allreduce", FEW_PEERS_LIMIT);
    // Enough rounds to fill every ring, and to make every sender a busy one.
    for (int round = 0; round < 20; round++) {
        for (int r = 0; r < size; r++)
            fill(out[r], BLOCK, (round * size + rank) * size + r);
        MPI_Alltoall(out, BLOCK, MPI_INT, in, BLOCK, MPI_INT, WORLD);
        for (int r = 0; r < size; r++)
            CHECK_EQ(in[r][BLOCK - 1], (round * size + r) * size + rank);
    }
    check_resident("an alltoall", ALL_PEERS_LIMIT);
    return finish();
}
