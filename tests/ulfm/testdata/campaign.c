// Ranks are killed at random moments while all compute, agree, revoke and shrink. The argument is the seed.
// Each result that comes with MPI_SUCCESS must be right. Each survivor prints a hash of what it has agreed on.
#include <signal.h>
#include <sys/time.h>
#include <unistd.h>

#include "../../c/check.h"

enum { LONG = 100000, CALM_ROUNDS = 8, KINDS = 9 };

static int out[LONG], in[LONG];
static int members[MAX_RANKS], n, me; // of the present communicator
static char path[32];

static unsigned draw(unsigned long long *state) {
    *state = *state * 6364136223846793005ull + 1442695040888963407ull;
    return *state >> 33;
}

static void strike(int signal) {
    (void)signal;
    raise(SIGKILL);
}

// Returns the victims as bits. Two of them may share a moment.
static int doom(unsigned long long *state) {
    int victims = 0, microseconds = 1;
    for (int left = 1 + draw(state) % (size - 2); left > 0; left--) {
        int victim = draw(state) % size;
        if (draw(state) % 3)
            microseconds = 1 + draw(state) % 100000;
        if (victim == rank && !(victims >> victim & 1)) {
            signal(SIGALRM, strike);
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = microseconds}, NULL);
        }
        victims |= 1 << victim;
    }
    return victims;
}

// Returns the members as bits.
static int learn(MPI_Comm comm) {
    MPI_Group group, world;
    int bits = 0;
    MPI_Comm_group(comm, &group);
    MPI_Comm_group(WORLD, &world);
    n = size_of(comm);
    me = rank_in(comm);
    for (int i = 0; i < n; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &members[i]);
        bits |= 1 << members[i];
    }
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return bits;
}

static int succeeded(int code) {
    CHECK(code == MPI_SUCCESS || class_of(code) == MPIX_ERR_PROC_FAILED || class_of(code) == MPIX_ERR_REVOKED);
    return code == MPI_SUCCESS;
}

static int holds(int code, int count, int value) {
    if (!succeeded(code))
        return 0;
    int wrong = 0;
    for (int i = 0; i < count; i++)
        wrong += in[i] != value;
    CHECK_EQ(wrong, 0);
    return 1;
}

static int through_window(MPI_Comm comm, int count, int left_value) {
    MPI_Win win;
    if (!succeeded(MPI_Win_create(in, sizeof in, sizeof *in, MPI_INFO_NULL, comm, &win)))
        return 0;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    int code = MPI_Win_fence(0, win);
    if (code == MPI_SUCCESS)
        code = MPI_Put(out, count, MPI_INT, (me + 1) % n, 0, count, MPI_INT, win);
    int closed = succeeded(MPI_Win_fence(MPI_MODE_NOSUCCEED, win));
    return succeeded(MPI_Win_free(&win)) && closed && holds(code, count, left_value);
}

static int through_file(MPI_Comm comm) {
    MPI_File file;
    MPI_Datatype every_nth;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "romio_cb_write", "enable");
    MPI_Info_set(info, "romio_cb_read", "enable");
    int code = MPI_File_open(comm, path, MPI_MODE_CREATE | MPI_MODE_RDWR, info, &file);
    MPI_Info_free(&info);
    if (!succeeded(code))
        return 0;
    MPI_Type_create_resized(MPI_INT, 0, 4 * n, &every_nth);
    MPI_Type_commit(&every_nth);
    int good = succeeded(MPI_File_set_view(file, 4 * me, MPI_INT, every_nth, "native", MPI_INFO_NULL)) &&
               succeeded(MPI_File_write_at_all(file, 0, out, 99, MPI_INT, MPI_STATUS_IGNORE)) &&
               holds(MPI_File_read_at_all(file, 0, in, 99, MPI_INT, MPI_STATUS_IGNORE), 99, out[0]);
    MPI_Type_free(&every_nth);
    return succeeded(MPI_File_close(&file)) && good;
}

static int work(MPI_Comm comm, int round, unsigned choice) {
    int count = (int[]){1, 3000, LONG}[choice / KINDS % 3], left = (me + n - 1) % n, sum = 0, code;
    MPI_Request request;
    MPI_Comm half;
    fill(out, count < 99 ? 99 : count, round + rank);
    fill(in, count, -1);
    for (int i = 0; i < n; i++)
        sum += round + members[i];
    switch (choice % KINDS) {
    case 0:
        return holds(MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, comm), count, sum);
    case 1:
        MPI_Iallreduce(out, in, count, MPI_INT, MPI_SUM, comm, &request);
        return holds(MPI_Wait(&request, MPI_STATUS_IGNORE), count, sum);
    case 2:
        if (me == round % n)
            fill(in, count, round);
        return holds(MPI_Bcast(in, count, MPI_INT, round % n, comm), count, round);
    case 3:
    case 4:
        code = MPI_Sendrecv(out, count, MPI_INT, (me + 1) % n, 0, in, count, MPI_INT, choice % KINDS == 3 ? left : MPI_ANY_SOURCE, 0,
                            comm, MPI_STATUS_IGNORE);
        return holds(code, count, round + members[left]);
    case 5:
        for (int i = 0; i < 20; i++)
            if (!succeeded(MPI_Barrier(comm)) || !holds(MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, comm), 1, sum))
                return 0;
        return 1;
    case 6:
        if (!succeeded(MPI_Comm_split(comm, me % 2, 0, &half)))
            return 0;
        CHECK_EQ(size_of(half), (n + 1 - me % 2) / 2);
        return succeeded(MPI_Comm_free(&half));
    case 7:
        return through_window(comm, count, round + members[left]);
    }
    return through_file(comm);
}

int main(int argc, char **argv) {
    unsigned long long state = argc == 2 ? strtoull(argv[1], NULL, 10) : 0, history = 0;
    MPI_Comm comm, shrunk;
    start();
    snprintf(path, sizeof path, "file-%llu", state);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_dup(WORLD, &comm);
    int flag = 1, present = learn(comm);
    MPIX_Comm_agree(comm, &flag); // a death inside MPI_Init would end the job
    int victims = doom(&state);
    for (int round = 0, calm = 0; calm < CALM_ROUNDS; round++) {
        // Now and then a revocation comes out of the blue.
        int whim = draw(&state) % 8 == 0;
        if (whim && me == round % n)
            MPIX_Comm_revoke(comm);
        if (!(flag = work(comm, round, draw(&state))))
            MPIX_Comm_revoke(comm);
        int agreed = succeeded(MPIX_Comm_agree(comm, &flag));
        history = history * 1000003 + 4 * present + 2 * agreed + flag;
        if (!(present & victims) && !whim) {
            CHECK(agreed && flag);
            calm++;
        }
        if (!agreed || !flag || whim) {
            CHECK_EQ(MPIX_Comm_shrink(comm, &shrunk), MPI_SUCCESS);
            CHECK_EQ(MPI_Comm_free(&comm), MPI_SUCCESS);
            present = learn(comm = shrunk);
        }
    }
    CHECK_EQ(present, ((1 << size) - 1) & ~victims);
    CHECK_EQ(MPI_Finalize(), MPI_SUCCESS);
    printf("%d survivors agreed on %llx\n", n, history);
    return 0;
}
