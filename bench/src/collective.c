// The rows of collectives.
#include "bench.h"

double barrier(const struct row *row, long times) {
    double start = begin(row->doubles);
    for (long i = 0; i < times; i++)
        MPI_Barrier(WORLD);
    return (now() - start) / times;
}

double allreduce(const struct row *row, long times) {
    int ranks_sum = size * (size - 1) / 2;
    double start = begin(row->doubles);
    for (long i = 0; i < times; i++) {
        out[0] = ++stamp + rank;
        MPI_Allreduce(out, in, row->doubles, MPI_DOUBLE, MPI_SUM, WORLD);
        expect(in[0], size * stamp + ranks_sum);
    }
    double seconds = now() - start;
    for (int i = 1; i < row->doubles; i++)
        expect(in[i], size * payload(0, i) + ranks_sum);
    return seconds / times;
}

double broadcast(const struct row *row, long times) {
    double start = begin(row->doubles), *buffer = rank == 0 ? out : in;
    for (long i = 0; i < times; i++) {
        out[0] = ++stamp;
        MPI_Bcast(buffer, row->doubles, MPI_DOUBLE, 0, WORLD);
        expect(buffer[0], stamp);
    }
    double seconds = now() - start;
    expect_body(buffer, row->doubles, 1, 0, 0);
    return seconds / times;
}

// Each call sends what the rank has just written, as in a transpose. Only the calls are timed.
double alltoall_fresh(const struct row *row, long times) {
    int n = row->doubles;
    double seconds = 0;
    begin((long)n * size);
    for (long i = 0; i < times; i++) {
        stamp++;
        for (int at = 0; at < n * size; at++)
            out[at] = stamp + payload(rank, at);
        MPI_Barrier(WORLD);
        double start = now();
        MPI_Alltoall(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD);
        seconds += now() - start;
        for (int r = 0; r < size; r++)
            for (int at = 0; at < n; at++)
                expect(in[r * n + at], stamp + payload(r, rank * n + at));
    }
    return seconds / times;
}

double alltoall(const struct row *row, long times) {
    int n = row->doubles;
    double start = begin((long)n * size);
    for (long i = 0; i < times; i++, stamp += size * size) {
        for (int r = 0; r < size; r++)
            out[r * n] = stamp + rank * size + r;
        MPI_Alltoall(out, n, MPI_DOUBLE, in, n, MPI_DOUBLE, WORLD);
        for (int r = 0; r < size; r++)
            expect(in[r * n], stamp + r * size + rank);
    }
    double seconds = now() - start;
    for (int r = 0; r < size; r++)
        expect_body(in + r * n, n, 1, r, rank * n);
    return seconds / times;
}
