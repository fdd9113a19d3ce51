// A passive target serves its window while it sleeps outside MPI. Nothing is
// timed, for it sleeps until every origin has raised a flag in that window.
// ranks: 2 3
// peers: no
#include <unistd.h>

#include "window.h"

enum { COUNTER = MAX_RANKS, DATA, LARGE = 50000 };

static void work_on_sleeper(void) {
    int *data = allocate(LARGE * sizeof(int)), one = 1, old;
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    MPI_Fetch_and_op(&one, &old, MPI_INT, 0, at(0, COUNTER), MPI_SUM, win);
    MPI_Get(data, LARGE, MPI_INT, 0, at(0, DATA), LARGE, MPI_INT, win);
    MPI_Win_flush(0, win);
    CHECK_EQ(differing(data, LARGE, 2 * old), 0);
    fill(data, LARGE, 2 * old + 1);
    MPI_Put(data, LARGE, MPI_INT, 0, at(0, DATA), LARGE, MPI_INT, win);
    MPI_Win_flush(0, win);
    fill(data, LARGE, 1);
    MPI_Accumulate(data, LARGE, MPI_INT, 0, at(0, DATA), LARGE, MPI_INT, MPI_SUM, win);
    MPI_Win_unlock(0, win);

    MPI_Win_lock_all(0, win);
    MPI_Put(&one, 1, MPI_INT, 0, at(0, me), 1, MPI_INT, win);
    MPI_Win_unlock_all(win);
    free(data);
}

int main(void) {
    start();
    for (int f = 0; f < FLAVOURS; f++) {
        open_window(f, DATA + LARGE);
        reset(0);
        if (me != 0)
            work_on_sleeper();
        for (int r = 1; me == 0 && r < members; r++)
            while (((volatile int *)memory)[r] == 0)
                usleep(500);
        settle();
        CHECK_EQ(differing(memory + DATA, LARGE, me == 0 ? 2 * (members - 1) : 0), 0);
        close_window();
    }
    return finish();
}
