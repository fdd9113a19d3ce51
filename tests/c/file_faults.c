// Failures of files have the right class on every rank, and reach the right handler.
// ranks: 1 3
// peers: no
// fails: fatal: MPI_File_open; MPI_ERR_NO_SUCH_FILE
#include <errno.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "files.h"

static MPI_File fh, blamed;
static MPI_Status status;
static int values[1000], handled;

static int try_open(const char *name, int amode) { return MPI_File_open(WORLD, name, amode, MPI_INFO_NULL, &fh); }

// Permissions bind root too once this thread has given up overriding them.
static void obey_permissions(void) {
    struct __user_cap_header_struct header = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_data_struct data[2];
    CHECK_EQ(syscall(SYS_capget, &header, data), 0);
    data[0].effective &= ~(1u << CAP_DAC_OVERRIDE);
    CHECK_EQ(syscall(SYS_capset, &header, data), 0);
}

static void opening(void) {
    CHECK_CLASS(try_open("missing/data", SCRATCH), MPI_ERR_NO_SUCH_FILE);
    CHECK(fh == MPI_FILE_NULL);
    CHECK_CLASS(try_open("data", MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(MPI_File_delete("missing", MPI_INFO_NULL), MPI_ERR_NO_SUCH_FILE);
    CHECK_CLASS(try_open(".", MPI_MODE_RDONLY), MPI_ERR_BAD_FILE);
    CHECK_CLASS(try_open("data", MPI_MODE_RDONLY | MPI_MODE_CREATE), MPI_ERR_AMODE);
    CHECK_CLASS(try_open("data", MPI_MODE_CREATE), MPI_ERR_AMODE);
    if (size > 1)
        CHECK_CLASS(try_open("data", rank ? MPI_MODE_RDWR : MPI_MODE_RDONLY), MPI_ERR_NOT_SAME);

    MPI_File held = open_with((const char *[]){"file_perm", "0644", NULL});
    CHECK_CLASS(try_open("data", SCRATCH | MPI_MODE_EXCL), MPI_ERR_FILE_EXISTS);
    OK(try_open("data", MPI_MODE_RDONLY));
    CHECK_CLASS(MPI_File_write_all(fh, values, 1, MPI_INT, &status), MPI_ERR_READ_ONLY);
    CHECK_CLASS(MPI_File_set_size(fh, 1), MPI_ERR_READ_ONLY);
    OK(MPI_File_close(&fh));
    if (rank == size - 1) {
        close(open("locked", O_CREAT | O_WRONLY, 0400));
        obey_permissions();
    }
    CHECK_CLASS(try_open(rank == size - 1 ? "locked" : "data", MPI_MODE_RDWR), MPI_ERR_ACCESS);
    char kinds[32] = "";
    MPI_Info info;
    OK(MPI_File_get_info(held, &info));
    MPI_Info_get(info, "mpi_memory_alloc_kinds", sizeof kinds - 1, kinds, &(int){0});
    CHECK_TEXT(kinds, "mpi,system");
    MPI_Info_free(&info);
    if (rank == 0)
        OK(MPI_File_delete("locked", MPI_INFO_NULL));
    OK(MPI_File_close(&held));
}

static void bad_input(void) {
    MPI_Datatype loose;
    MPI_Type_contiguous(2, MPI_INT, &loose);
    fh = open_with(NULL);
    CHECK_CLASS(MPI_File_read_at(fh, -1, values, 1, MPI_INT, &status), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_write_at(fh, 0x7fffffffffffffff, values, 1, MPI_INT, &status), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_write_at_all(fh, rank == 0 ? -1 : 0, values, 1, MPI_INT, &status), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_read(fh, values, -1, MPI_INT, &status), MPI_ERR_COUNT);
    CHECK_CLASS(MPI_File_seek(fh, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_seek_shared(fh, 0, 5), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_size(fh, -1), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_view(fh, -rank - 1, MPI_INT, MPI_INT, "native", MPI_INFO_NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_view(fh, 0, MPI_INT, loose, "native", MPI_INFO_NULL), MPI_ERR_TYPE);
    CHECK_CLASS(MPI_File_set_view(fh, 0, MPI_INT, MPI_SHORT, "native", MPI_INFO_NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "unknown", MPI_INFO_NULL), MPI_ERR_UNSUPPORTED_DATAREP);
    OK(MPI_File_set_view(fh, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_CLASS(MPI_File_write(fh, values, 3, MPI_BYTE, &status), MPI_ERR_IO);
    CHECK_CLASS(MPI_File_read_all_end(fh, values, &status), MPI_ERR_IO);
    OK(MPI_File_read_all_begin(fh, values, 1, MPI_INT));
    CHECK_CLASS(MPI_File_read_all_begin(fh, values, 1, MPI_INT), MPI_ERR_IO);
    OK(MPI_File_read_all_end(fh, values, &status));
    CHECK_EQ(length_of(fh), 0);
    MPI_File stale = fh;
    OK(MPI_File_close(&fh));
    CHECK_CLASS(MPI_File_sync(stale), MPI_ERR_FILE);
    CHECK_CLASS(MPI_File_close(&fh), MPI_ERR_FILE);
    MPI_Type_free(&loose);

    MPI_File held = open_with(NULL);
    OK(try_open("data", MPI_MODE_RDONLY));
    for (int first = -1; first <= 3; first += 4) { // before the file, and backwards
        MPI_Type_create_indexed_block(2, 1, (int[]){first, 1}, MPI_INT, &loose);
        MPI_Type_commit(&loose);
        CHECK_CLASS(MPI_File_set_view(fh, 0, MPI_INT, loose, "native", MPI_INFO_NULL), MPI_ERR_IO);
        MPI_Type_free(&loose);
    }
    OK(MPI_File_close(&fh));
    OK(MPI_File_close(&held));
}

static void note(MPI_File *file, int *code, ...) { blamed = *file, handled = class_of(*code); }
#ifndef MPI_ABI
static void note_x(MPI_File file, int code, void *state) { blamed = file, *(int *)state = code; }
#endif

static void full_disk(void) {
    MPI_Request request;
    MPI_Errhandler handler, found;
    OK(try_open("/dev/full", MPI_MODE_WRONLY));
    CHECK_CLASS(MPI_File_read(fh, values, 1, MPI_INT, &status), MPI_ERR_ACCESS);
    CHECK_CLASS(MPI_File_write(fh, values, 1, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_EQ(count_in(&status, MPI_INT), 0);
    CHECK_CLASS(MPI_File_write_all(fh, values, rank == size - 1, MPI_INT, &status), MPI_ERR_NO_SPACE);
    view_in_turn(fh, 1, size, "native");
    CHECK_CLASS(MPI_File_write_all(fh, values, 100, MPI_INT, &status), MPI_ERR_NO_SPACE);
    CHECK_EQ(count_in(&status, MPI_INT), 0);

    OK(MPI_File_create_errhandler(note, &handler));
    OK(MPI_File_set_errhandler(fh, handler));
    OK(MPI_File_get_errhandler(fh, &found));
    CHECK(found == handler);
    OK(MPI_File_iwrite_all(fh, values, 100, MPI_INT, &request));
    CHECK_CLASS(MPI_Wait(&request, &status), MPI_ERR_NO_SPACE);
    CHECK(blamed == fh && handled == MPI_ERR_NO_SPACE);
    CHECK_CLASS(MPI_File_write(fh, values, 1, MPI_INT, &status), MPI_ERR_NO_SPACE);
    OK(MPI_File_call_errhandler(fh, MPI_ERR_QUOTA));
    CHECK_EQ(handled, MPI_ERR_QUOTA);

    OK(MPI_File_set_errhandler(MPI_FILE_NULL, handler));
    MPI_File_delete("missing", MPI_INFO_NULL);
    CHECK(blamed == MPI_FILE_NULL && handled == MPI_ERR_NO_SUCH_FILE);
    OK(MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_RETURN));
    MPI_Errhandler_free(&found);
    MPI_Errhandler_free(&handler);

#ifndef MPI_ABI
    OK(MPIX_File_create_errhandler_x(note_x, NULL, &handled, &handler));
    OK(MPI_File_set_errhandler(fh, handler));
    OK(MPI_File_call_errhandler(fh, MPI_ERR_IO));
    CHECK(blamed == fh && handled == MPI_ERR_IO);
    MPI_Errhandler_free(&handler);
#endif
    OK(MPI_File_close(&fh));
}

static int replacement;

static void replace_code(MPI_File *file, int *code, ...) { blamed = *file, *code = replacement; }
static void replace_comm_code(MPI_Comm *comm, int *code, ...) { (void)comm, *code = replacement; }

// A failed call returns the code as its handler left it, whatever the kind of object.
static void changed_codes(void) {
    MPI_Errhandler handler;
    MPI_Comm comm;
    OK(try_open("/dev/full", MPI_MODE_WRONLY));
    OK(MPI_File_create_errhandler(replace_code, &handler));
    OK(MPI_File_set_errhandler(fh, handler));
    MPI_Errhandler_free(&handler);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_create_errhandler(replace_comm_code, &handler);
    MPI_Comm_set_errhandler(comm, handler);
    MPI_Errhandler_free(&handler);
    for (replacement = MPI_SUCCESS; replacement <= MPI_ERR_QUOTA; replacement += MPI_ERR_QUOTA) {
        CHECK_EQ(MPI_File_write(fh, values, 1, MPI_INT, &status), replacement);
        CHECK_EQ(count_in(&status, MPI_INT), 0);
        CHECK_EQ(MPI_Send(values, 1, MPI_INT, size, 0, comm), replacement);
        OK(MPI_File_call_errhandler(fh, MPI_ERR_IO));
    }
    MPI_Comm_free(&comm);
    OK(MPI_File_close(&fh));
}

// MPI_MODE_DELETE_ON_CLOSE spares a namesake in the folder that the program has moved to.
static void moved_away(void) {
    fh = open_with(NULL);
    if (rank == 0) {
        CHECK(mkdir("other", 0700) == 0 && chdir("other") == 0);
        close(creat("data", 0600));
    }
    OK(MPI_File_close(&fh));
    if (rank == 0) {
        CHECK_EQ(unlink("data"), 0);
        CHECK(chdir("..") == 0 && rmdir("other") == 0);
        CHECK(access("data", F_OK) != 0);
    }
}

// These fail on NFS if hosts rely on their caches, which shows when the program lies there.
static void stale_caches(void) {
    int found[100];
    CHECK_CLASS(try_open("data", MPI_MODE_RDONLY), MPI_ERR_NO_SUCH_FILE);
    fh = open_with(NULL);
    view_in_turn(fh, 1, size, "native");
    for (int round = 1; round <= 3; round++) {
        for (int i = 0; i < 100; i++)
            values[i] = round * size + rank;
        OK((round == 1 ? MPI_File_write_at_all : MPI_File_write_at)(fh, 0, values, 100, MPI_INT, &status));
        for (int syncs = 0; round == 3 && syncs < 2; syncs++)
            OK(MPI_File_sync(fh));
        OK((round == 2 ? MPI_File_read_at_all : MPI_File_read_at)(fh, 0, found, 100, MPI_INT, &status));
        CHECK(memcmp(found, values, sizeof found) == 0);
    }
    OK(MPI_File_close(&fh));
}

static void short_write(void) {
    struct rlimit old, limit;
    fh = open_with(NULL);
    getrlimit(RLIMIT_FSIZE, &old);
    limit = (struct rlimit){1000, old.rlim_max};
    signal(SIGXFSZ, SIG_IGN);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &limit), 0);
    int code = MPI_File_write_at(fh, 0, values, 1000, MPI_INT, &status);
    setrlimit(RLIMIT_FSIZE, &old);
    CHECK_CLASS(code, MPI_ERR_IO);
    CHECK_EQ(count_in(&status, MPI_INT), 250);
    OK(MPI_File_close(&fh));
}

// A file system may find a quota exceeded only when it is flushed. Here fsync says so on the last rank.
static void quota(void) {
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_fsync, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDQUOT),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {LENGTH(rules), rules};
    fh = open_with(NULL);
    if (rank == size - 1) {
        CHECK_EQ(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
        CHECK_EQ(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
    }
    CHECK_CLASS(MPI_File_sync(fh), MPI_ERR_QUOTA);
    OK(MPI_File_close(&fh));
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "fatal") == 0) {
        start();
        MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
        try_open("/missing/data", MPI_MODE_RDONLY);
        return finish();
    }
    start_in_folder();
    opening();
    bad_input();
    full_disk();
    changed_codes();
    moved_away();
    stale_caches();
    short_write();
    quota();
    return finish_in_folder();
}
