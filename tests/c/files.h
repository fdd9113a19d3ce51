// What the programs on files share: each works in a new folder, which must end up empty.
#ifndef FILES_H
#define FILES_H

#include <fcntl.h>
#include <unistd.h>

#include "check.h"

#define OK(call) CHECK_CLASS(call, MPI_SUCCESS)
#define SCRATCH (MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE)

static char folder[4096];

static inline void start_in_folder(void) {
    start();
    if (rank == 0) {
        // Beside the program, since every host sees that, but may have a TMPDIR of its own.
        static const char suffix[] = "-files-XXXXXX";
        CHECK(readlink("/proc/self/exe", folder, sizeof folder - sizeof suffix) > 0);
        strcat(folder, suffix);
        CHECK(mkdtemp(folder) != NULL);
    }
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, WORLD);
    CHECK_EQ(chdir(folder), 0);
}

static inline int finish_in_folder(void) {
    CHECK_EQ(chdir("/"), 0);
    MPI_Barrier(WORLD);
    if (rank == 0)
        CHECK_EQ(rmdir(folder), 0);
    return finish();
}

// open_with opens "data" with the hints given as keys and values, up to a NULL.
static inline MPI_File open_with(const char *const *hints) {
    MPI_File fh;
    MPI_Info info;
    MPI_Info_create(&info);
    for (; hints && *hints; hints += 2)
        MPI_Info_set(info, hints[0], hints[1]);
    OK(MPI_File_open(WORLD, "data", SCRATCH, info, &fh));
    MPI_Info_free(&info);
    return fh;
}

// peek reads "data" without MPI, once every rank has got here.
static inline long peek(void *to, long bytes, long offset) {
    MPI_Barrier(WORLD);
    int fd = open("data", O_RDONLY);
    long n = pread(fd, to, bytes, offset);
    close(fd);
    MPI_Barrier(WORLD);
    return n;
}

// every_nth is a committed type of one block of ints in a period.
static inline MPI_Datatype every_nth(int block, int period) {
    MPI_Datatype run, type;
    MPI_Type_contiguous(block, MPI_INT, &run);
    MPI_Type_create_resized(run, 0, period * sizeof(int), &type);
    MPI_Type_free(&run);
    MPI_Type_commit(&type);
    return type;
}

// view_in_turn shows each rank one block of ints in a period.
static inline void view_in_turn(MPI_File fh, int block, int period, const char *datarep) {
    MPI_Datatype type = every_nth(block, period);
    OK(MPI_File_set_view(fh, rank * block * sizeof(int), MPI_INT, type, datarep, MPI_INFO_NULL));
    MPI_Type_free(&type);
}

static inline long long position_of(MPI_File fh) {
    MPI_Offset offset = -1;
    OK(MPI_File_get_position(fh, &offset));
    return offset;
}

static inline long long length_of(MPI_File fh) {
    MPI_Offset bytes = -1;
    OK(MPI_File_get_size(fh, &bytes));
    return bytes;
}

#endif
