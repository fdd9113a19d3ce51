// A gigabyte of small sends that nobody has asked for yet stays with the
// sender, and is then matched in the worst order.
// ranks: 2
// alone: yes
// peers: no
// repeat: 2 SHARE=50
#include "check.h"

enum { MESSAGES = 1000000, BYTES = 1024, LIMIT = 256 * 1000 * 1000 };

int main(void) {
    static char out[BYTES], in[BYTES];
    static MPI_Request sends[MESSAGES];
    for (int i = 0; i < BYTES; i++)
        out[i] = 1 + i % 101;
    start();
    const int messages = share_of(MESSAGES);
    for (int tag = 0; rank == 0 && tag < messages; tag++)
        MPI_Isend(out, BYTES, MPI_CHAR, 1, tag, WORLD, &sends[tag]);
    MPI_Barrier(WORLD);
    if (rank == 0)
        MPI_Waitall(messages, sends, MPI_STATUSES_IGNORE);
    for (int tag = messages - 1; rank == 1 && tag >= 0; tag--) {
        MPI_Status status;
        memset(in, 0, BYTES);
        MPI_Recv(in, BYTES, MPI_CHAR, 0, tag, WORLD, &status);
        CHECK(status.MPI_TAG == tag && memcmp(in, out, BYTES) == 0);
    }
    MPI_Finalize();

    printf("rank %d peaked at %ld MB\n", rank, peak_bytes() / 1000000);
    CHECK(peak_bytes() < LIMIT);
    return finish();
}
