// The program of the fixtures, on 3 ranks. It must not change.
#include <mpi.h>
#include <stdio.h>

enum { RANKS = 3, LONG = 5000 };

int main(void) {
    static char text[LONG];
    int rank, done = 0, tests = 0, all[RANKS], mine[RANKS], sum;
    MPI_Comm reversed;
    MPI_Request request;
    MPI_Status status;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    for (int i = 0; rank == 1 && i < RANKS - 1; i++) {
        MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &status);
        MPI_Recv(text, LONG, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, &status);
        printf("%s, with tag %d\n", text, status.MPI_TAG);
    }
    if (rank != 1) {
        snprintf(text, LONG, "from %d at %.6f", rank, MPI_Wtime());
        MPI_Ssend(text, rank ? LONG : 64, MPI_CHAR, 1, 10 + rank, reversed);
    }
    for (MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, reversed, &request); !done; tests++)
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    MPI_Allgather(&tests, 1, MPI_INT, all, 1, MPI_INT, reversed);
    MPI_Alltoall(all, 1, MPI_INT, mine, 1, MPI_INT, reversed);
    MPI_Reduce(&tests, &done, 1, MPI_INT, MPI_MAX, 1, reversed);
    MPI_Bcast(&done, 1, MPI_INT, 0, reversed);
    MPI_Barrier(reversed);
    if (rank == 1)
        printf("sum %d; tests %d %d %d, %d; at %.6f\n", sum, all[0], all[1], all[2], mine[0], MPI_Wtime());
    MPI_Finalize();
    return 0;
}
