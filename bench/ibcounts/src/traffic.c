// traffic PATTERN BYTES TIMES makes traffic for the ib channel to count, always from the same buffers.
//
//   ping-pong   rank 0 trades a message with every other rank, so many times
//   one-way     the same, but the answers are empty
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void send(unsigned char *out, int n, int to, int stamp) {
    memset(out, stamp, n);
    MPI_Send(out, n, MPI_BYTE, to, 0, MPI_COMM_WORLD);
}

static void receive(unsigned char *in, int n, int from, unsigned char stamp) {
    MPI_Recv(in, n, MPI_BYTE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (n > 0 && (in[0] != stamp || memcmp(in, in + 1, n - 1) != 0)) {
        fprintf(stderr, "the wrong bytes came from rank %d\n", from);
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

int main(int argc, char **argv) {
    int rank, size;
    if (argc != 4)
        return 2;
    int n = atoi(argv[2]), times = atoi(argv[3]), answer = strcmp(argv[1], "one-way") == 0 ? 0 : n;
    unsigned char *out = malloc(n), *in = malloc(n);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int i = 1; i <= times; i++) {
        for (int peer = 1; rank == 0 && peer < size; peer++) {
            send(out, n, peer, i);
            receive(in, answer, peer, i);
        }
        if (rank != 0) {
            receive(in, n, 0, i);
            send(out, answer, 0, i);
        }
    }
    MPI_Finalize();
    return 0;
}
