// The rows of one-sided communication.
#include "bench.h"

// Opens an allocated window that holds this rank's payload, and locks all of it.
static double *open_window(int doubles, MPI_Win *win) {
    double *memory;
    MPI_Win_allocate(doubles * sizeof(double), sizeof(double), MPI_INFO_NULL, WORLD, &memory, win);
    MPI_Win_lock_all(0, *win);
    for (int i = 0; i < doubles; i++)
        memory[i] = payload(rank, i);
    MPI_Win_sync(*win);
    return memory;
}

// Stops the clock of rank 0's accesses, and makes them visible to rank 1.
static double end_accesses(double start, MPI_Win win) {
    double seconds = rank == 0 ? now() - start : 0;
    MPI_Barrier(WORLD);
    MPI_Win_sync(win);
    return seconds;
}

static void close_window(MPI_Win *win) {
    MPI_Win_unlock_all(*win);
    MPI_Win_free(win);
}

// One put and its flush. The first is not timed: it faults the target's pages in.
double put(const struct row *row, long times) {
    MPI_Win win;
    int n = row->doubles;
    double *memory = open_window(n, &win), start = begin(n);
    for (long i = 0; rank == 0 && i <= times; i++) {
        out[0] = stamp + i;
        MPI_Put(out, n, MPI_DOUBLE, 1, 0, n, MPI_DOUBLE, win);
        MPI_Win_flush(1, win);
        if (i == 0)
            start = now();
    }
    double seconds = end_accesses(start, win);
    stamp += times;
    if (rank == 1) {
        expect(memory[0], stamp);
        expect_body(memory, n, 1, 0, 0);
    }
    close_window(&win);
    return seconds / times;
}

// One get and its flush, likewise.
double get(const struct row *row, long times) {
    MPI_Win win;
    int n = row->doubles;
    open_window(n, &win);
    double start = begin(n);
    for (long i = 0; rank == 0 && i <= times; i++) {
        in[0] = -1;
        MPI_Get(in, n, MPI_DOUBLE, 1, 0, n, MPI_DOUBLE, win);
        MPI_Win_flush(1, win);
        expect(in[0], payload(1, 0));
        if (i == 0)
            start = now();
    }
    double seconds = end_accesses(start, win);
    if (rank == 0)
        expect_body(in, n, 1, 1, 0);
    close_window(&win);
    return seconds / times;
}

// One increment of a 64-bit counter, and its flush.
double fetch_and_op(const struct row *row, long times) {
    MPI_Win win;
    int64_t one = 1, old, *counter = (int64_t *)open_window(row->doubles, &win);
    *counter = 0;
    MPI_Win_sync(win);
    double start = begin(0);
    for (long i = 0; rank == 0 && i < times; i++) {
        MPI_Fetch_and_op(&one, &old, MPI_INT64_T, 1, 0, MPI_SUM, win);
        MPI_Win_flush(1, win);
        expect(old, i);
    }
    double seconds = end_accesses(start, win);
    expect(*counter, rank == 1 ? times : 0);
    close_window(&win);
    return seconds / times;
}
