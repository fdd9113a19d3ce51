// A rank takes a window's lock into a barrier, and the other wants that lock first.
// want: rank 0: MPI_Barrier at {barrier}
// want: rank 1: MPI_Win_; deadlock_lock.c
#include "job.h"

int main(void) {
    MPI_Win window;
    int *base;
    start();
    MPI_Win_allocate(sizeof word, 1, MPI_INFO_NULL, WORLD, &base, &window);
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
    MPI_Barrier(WORLD);
    if (rank == 1) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window);
        MPI_Put(&word, 1, MPI_INT, 0, 0, 1, MPI_INT, window);
        MPI_Win_unlock(0, window);
    }
    MPI_Barrier(WORLD); // {barrier}
    MPI_Finalize();
    return 0;
}
