// The row of file access.
#include "bench.h"

#include <unistd.h>

// The array is split along its fastest axis, so the ranks' rows of row->extra
// doubles alternate in the file. Nothing is flushed: this times the library, not the disk.
double write_subarray(const struct row *row, long times) {
    int n = row->extra, planes = row->doubles / n / n;
    char name[4096];
    snprintf(name, sizeof name, "%s/gompi-bench-%d", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp", (int)getpid());
    MPI_Bcast(name, sizeof name, MPI_CHAR, 0, WORLD);
    MPI_Datatype part;
    MPI_Type_create_subarray(3, (int[]){planes, n, n * size}, (int[]){planes, n, n}, (int[]){0, 0, n * rank}, MPI_ORDER_C,
                             MPI_DOUBLE, &part);
    MPI_Type_commit(&part);
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, name, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_DOUBLE, part, "native", MPI_INFO_NULL);
    MPI_File_write_at_all(file, 0, in, row->doubles, MPI_DOUBLE, MPI_STATUS_IGNORE); // gives the file its pages
    double start = begin(row->doubles);
    for (long i = 0; i < times; i++) {
        out[0] = ++stamp;
        MPI_File_write_at_all(file, 0, out, row->doubles, MPI_DOUBLE, MPI_STATUS_IGNORE);
    }
    double seconds = now() - start;
    MPI_Barrier(WORLD);
    MPI_File_read_at(file, 0, in, row->doubles, MPI_DOUBLE, MPI_STATUS_IGNORE);
    expect(in[0], stamp);
    expect_body(in, row->doubles, 1, rank, 0);
    MPI_File_close(&file);
    MPI_Type_free(&part);
    return seconds / times;
}
