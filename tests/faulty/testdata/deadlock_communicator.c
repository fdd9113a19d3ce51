// A probe looks on another communicator, whose ranks are reversed.
// want: rank 0: MPI_Probe at {probe}; from rank 1 (0 in the communicator) with any tag on "re\nversed"
// want: rank 1: MPI_Ssend at {send}
// want: near miss: rank 1 sent tag 7 on MPI_COMM_WORLD, rank 0 waits on "re
#include "job.h"

int main(void) {
    MPI_Comm reversed;
    start();
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "re\nversed");
    if (rank == 0)
        MPI_Probe(0, MPI_ANY_TAG, reversed, IGNORE); // {probe}
    else
        MPI_Ssend(&word, 1, MPI_INT, 0, 7, WORLD); // {send}
    MPI_Finalize();
    return 0;
}
