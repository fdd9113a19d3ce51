// MPI_Abort ends ranks that are waiting, and its code becomes the job's.
// ranks: 0 1 3
// passes: no
// fails: abort 23: MPI_Abort
#include "check.h"

int main(void) {
    start();
    if (rank == size - 1)
        MPI_Abort(WORLD, 23);
    MPI_Barrier(WORLD);
    return finish();
}
