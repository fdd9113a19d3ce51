// What the survivors see when ranks die. The argument names a scenario. All run on 5 ranks.
#include <pthread.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "../../c/check.h"

enum { VICTIM = 1, LONG = 1 << 18 };

static int data[LONG];
static char *program;

static void die_if(int chosen) {
    if (rank == chosen)
        raise(SIGKILL);
}

static void strike(int signal) {
    (void)signal;
    raise(SIGKILL);
}

// Takes over a group, and returns its members' ranks in MPI_COMM_WORLD as decimal digits.
static int digits_of(MPI_Group group) {
    MPI_Group world;
    int n, digits = 0;
    MPI_Comm_group(WORLD, &world);
    MPI_Group_size(group, &n);
    for (int i = 0, r; i < n; i++) {
        MPI_Group_translate_ranks(group, 1, &i, world, &r);
        digits = 10 * digits + r;
    }
    MPI_Group_free(&world);
    MPI_Group_free(&group);
    return digits;
}

static int failed_in(MPI_Comm comm) {
    MPI_Group group;
    MPIX_Comm_get_failed(comm, &group);
    return digits_of(group);
}

static int acknowledged_in(MPI_Comm comm) {
    MPI_Group group;
    MPIX_Comm_failure_get_acked(comm, &group);
    return digits_of(group);
}

static void await_death(int chosen) {
    die_if(chosen);
    CHECK_CLASS(MPI_Probe(chosen, 999, WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
}

static void meet_survivors(void) {
    int flag = 0;
    MPIX_Comm_agree(WORLD, &flag);
}

static void transfers(void) {
    MPI_Request requests[3];
    int word = 0, flag = 0;
    if (rank != VICTIM) {
        MPI_Irecv(&word, 1, MPI_INT, VICTIM, 1, WORLD, &requests[0]);
        MPI_Isend(data, LONG, MPI_INT, VICTIM, 2, WORLD, &requests[1]);
        MPI_Issend(&rank, 1, MPI_INT, VICTIM, 3, WORLD, &requests[2]);
    }
    meet_survivors();
    die_if(VICTIM);
    int code;
    while ((code = MPI_Test(&requests[0], &flag, MPI_STATUS_IGNORE)) == MPI_SUCCESS && !flag)
        continue;
    CHECK_CLASS(code, MPIX_ERR_PROC_FAILED);
    for (int i = 1; i < 3; i++)
        CHECK_CLASS(MPI_Wait(&requests[i], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Send(&word, 1, MPI_INT, VICTIM, 0, WORLD), MPIX_ERR_PROC_FAILED);
    CHECK_EQ(MPI_Irecv(&word, 1, MPI_INT, VICTIM, 0, WORLD, &requests[0]), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&requests[0], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    int partner = rank == 0 ? 2 : rank == 2 ? 0 : 7 - rank;
    CHECK_EQ(MPI_Sendrecv(&rank, 1, MPI_INT, partner, 0, &word, 1, MPI_INT, partner, 0, WORLD, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(word, partner);
}

// Nobody has a connection to the victim.
static void first_contact(void) {
    die_if(VICTIM);
    CHECK_CLASS(MPI_Ssend(&rank, 1, MPI_INT, VICTIM, 0, WORLD), MPIX_ERR_PROC_FAILED);
    CHECK_EQ(failed_in(WORLD), VICTIM);
}

static void last_words(void) {
    if (rank == VICTIM) {
        MPI_Send((int[]){42}, 1, MPI_INT, 0, 1, WORLD);
        MPI_Ssend(NULL, 0, MPI_INT, 0, 2, WORLD); // so the first has arrived, on any channel
    } else if (rank == 0) {
        MPI_Recv(NULL, 0, MPI_INT, VICTIM, 2, WORLD, MPI_STATUS_IGNORE);
    }
    await_death(VICTIM);
    int word = 0;
    CHECK_CLASS(MPI_Recv(&word, 1, MPI_INT, VICTIM, 1, WORLD, MPI_STATUS_IGNORE), rank == 0 ? MPI_SUCCESS : MPIX_ERR_PROC_FAILED);
    CHECK_EQ(word, rank == 0 ? 42 : 0);
}

static void wildcards(void) {
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Message message;
    int words[2] = {0}, flag = 0, index, count, code;
    MPI_Irecv(&words[0], 1, MPI_INT, rank, 1, WORLD, &requests[0]);
    MPI_Irecv(&words[1], 1, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &requests[1]);
    meet_survivors();
    die_if(VICTIM);
    while ((code = MPI_Test(&requests[1], &flag, MPI_STATUS_IGNORE)) == MPI_SUCCESS && !flag)
        continue;
    CHECK_CLASS(code, MPIX_ERR_PROC_FAILED_PENDING);
    CHECK(!flag);
    CHECK_CLASS(MPI_Test(&requests[1], &flag, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_CLASS(MPI_Wait(&requests[1], MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_CLASS(MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_EQ(index, 1);
    CHECK_EQ(MPI_Waitsome(2, requests, &count, (int[2]){0}, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQ(count, 1);
    CHECK_CLASS(statuses[0].MPI_ERROR, MPIX_ERR_PROC_FAILED_PENDING);
    CHECK_EQ(MPI_Testall(2, requests, &flag, statuses), MPI_ERR_IN_STATUS);
    CHECK(!flag);
    CHECK_EQ(MPI_Waitall(2, requests, statuses), MPI_ERR_IN_STATUS);
    CHECK_EQ(statuses[0].MPI_ERROR, MPI_ERR_PENDING);
    CHECK_CLASS(statuses[1].MPI_ERROR, MPIX_ERR_PROC_FAILED_PENDING);
    CHECK(requests[0] != MPI_REQUEST_NULL && requests[1] != MPI_REQUEST_NULL);

    CHECK_CLASS(MPI_Recv(&flag, 1, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Probe(MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Mprobe(MPI_ANY_SOURCE, 3, WORLD, &message, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    // Nobody receives the long message, so the call must not wait for its send.
    CHECK_CLASS(MPI_Sendrecv(data, LONG, MPI_INT, rank == 0 ? 2 : 0, 4, &flag, 1, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE),
                MPIX_ERR_PROC_FAILED);
    MPI_Send(&rank, 1, MPI_INT, rank, 3, WORLD);
    CHECK_EQ(MPI_Recv(&flag, 1, MPI_INT, MPI_ANY_SOURCE, 3, WORLD, MPI_STATUS_IGNORE), MPI_SUCCESS);

    MPIX_Comm_failure_ack(WORLD);
    CHECK_EQ(MPI_Test(&requests[1], &flag, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK(!flag);
    meet_survivors();
    MPI_Send((int[]){7}, 1, MPI_INT, rank, 1, WORLD);
    MPI_Send((int[]){8}, 1, MPI_INT, rank == 0 ? 2 : next(), 2, WORLD);
    CHECK_EQ(MPI_Waitall(2, requests, statuses), MPI_SUCCESS);
    CHECK_LIST(words, 7, 8);
}

static void acknowledgements(void) {
    int flag = ~(1 << rank);
    await_death(3);
    CHECK_EQ(acknowledged_in(WORLD), 0);
    if (rank != 0)
        MPIX_Comm_failure_ack(WORLD);
    CHECK_CLASS(MPIX_Comm_agree(WORLD, &flag), MPIX_ERR_PROC_FAILED);
    CHECK_EQ(flag, ~0x17);
    MPIX_Comm_failure_ack(WORLD);
    CHECK_EQ(MPIX_Comm_agree(WORLD, &flag), MPI_SUCCESS);
    await_death(VICTIM);
    CHECK_EQ(failed_in(WORLD), 31);
    CHECK_EQ(acknowledged_in(WORLD), 3);
    CHECK_EQ(failed_in(MPI_COMM_SELF), 0);
    MPI_Comm shrunk;
    MPI_Group group;
    CHECK_EQ(MPIX_Comm_shrink(WORLD, &shrunk), MPI_SUCCESS);
    MPI_Comm_group(shrunk, &group);
    CHECK_EQ(digits_of(group), 24);
    CHECK_EQ(rank_in(shrunk), rank / 2);
    CHECK_EQ(MPIX_Comm_agree(shrunk, &flag), MPI_SUCCESS);
}

static void collectives(void) {
    enum { KINDS = 10 };
    MPI_Comm comms[KINDS], made;
    MPI_Request request;
    MPI_Win win;
    MPI_File file;
    MPI_Group all;
    int n = 0, word = 0, *base;
    for (int i = 0; i < KINDS; i++) // each failure is the first on its communicator
        MPI_Comm_dup(WORLD, &comms[i]);
    CHECK_EQ(MPI_Barrier(comms[0]), MPI_SUCCESS);
    meet_survivors();
    die_if(VICTIM);
    CHECK_CLASS(MPI_Barrier(comms[n++]), MPIX_ERR_PROC_FAILED);
    CHECK_EQ(failed_in(WORLD), VICTIM);
    CHECK_CLASS(MPI_Allreduce(&rank, &word, 1, MPI_INT, MPI_SUM, comms[n++]), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Allreduce(MPI_IN_PLACE, data, LONG, MPI_INT, MPI_SUM, comms[n++]), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Bcast(data, LONG, MPI_INT, VICTIM, comms[n++]), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Alltoall(data, 9, MPI_INT, data + 99, 9, MPI_INT, comms[n++]), MPIX_ERR_PROC_FAILED);
    CHECK_EQ(MPI_Ibarrier(comms[n++], &request), MPI_SUCCESS);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    MPI_Barrier_init(comms[n++], MPI_INFO_NULL, &request);
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    }
    MPI_Request_free(&request);
    CHECK_CLASS(MPI_Comm_split(comms[n++], 0, 0, &made), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Win_allocate(8, 1, MPI_INFO_NULL, comms[n], &base, &win), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_File_open(comms[n++], "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, &file), MPIX_ERR_PROC_FAILED);
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 5, (int[]){VICTIM, 0, 2, 3, 4}, &all);
    CHECK_CLASS(MPI_Comm_create_group(WORLD, all, 0, &made), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Comm_disconnect(&comms[n]), MPIX_ERR_PROC_FAILED);
    while (n-- > 0)
        CHECK_EQ(MPI_Comm_free(&comms[n]), MPI_SUCCESS);
}

static void between_groups(void) {
    MPI_Comm half, inter, shrunk;
    int side = rank % 2, flag = ~(1 << rank), remote;
    MPI_Comm_split(WORLD, side, 0, &half);
    MPI_Intercomm_create(half, 0, WORLD, 1 - side, 0, &inter);
    meet_survivors();
    die_if(3);
    CHECK_CLASS(MPI_Barrier(inter), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPIX_Comm_agree(inter, &flag), MPIX_ERR_PROC_FAILED);
    CHECK_EQ(flag, side ? ~0x15 : ~0x2);
    CHECK_EQ(MPIX_Comm_shrink(inter, &shrunk), MPI_SUCCESS);
    MPI_Comm_remote_size(shrunk, &remote);
    CHECK_EQ(remote, side ? 3 : 1);
    CHECK_EQ(MPI_Barrier(shrunk), MPI_SUCCESS);
}

// The victim dies with rank 0's lock. A window that works by messages frees the lock, and one in shared memory cannot.
static void use_window(MPI_Win win) {
    int word = 0;
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    if (rank == VICTIM) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Put((int[]){42}, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        MPI_Win_flush(0, win);
    }
    meet_survivors();
    die_if(VICTIM);
    int code = MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
    if (code == MPI_SUCCESS) {
        MPI_Get(&word, 1, MPI_INT, 0, 0, 1, MPI_INT, win);
        CHECK_EQ(MPI_Win_unlock(0, win), MPI_SUCCESS);
        CHECK_EQ(word, 42);
        MPI_Win_lock(MPI_LOCK_SHARED, VICTIM, 0, win);
        MPI_Get(&word, 1, MPI_INT, VICTIM, 0, 1, MPI_INT, win);
        code = MPI_Win_unlock(VICTIM, win);
    }
    CHECK_CLASS(code, MPIX_ERR_PROC_FAILED);
    meet_survivors();
    CHECK_CLASS(MPI_Win_fence(0, win), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_Win_free(&win), MPIX_ERR_PROC_FAILED);
    CHECK_EQ(win, MPI_WIN_NULL);
}

static void created_window(void) {
    MPI_Win win;
    MPI_Win_create(data, sizeof data, sizeof *data, MPI_INFO_NULL, WORLD, &win);
    use_window(win);
}

static void allocated_window(void) {
    MPI_Win win;
    int *base;
    MPI_Win_allocate(sizeof *base, sizeof *base, MPI_INFO_NULL, WORLD, &base, &win);
    use_window(win);
}

// Ranks contend for a lock, and one is killed at any point of that.
static void contended_lock(void) {
    MPI_Win win;
    int before = -1, now;
    MPI_Win_create(data, sizeof data, sizeof *data, MPI_INFO_NULL, WORLD, &win);
    meet_survivors();
    if (rank == VICTIM) {
        signal(SIGALRM, strike);
        ualarm(20000, 0);
    }
    for (int rounds = 20; rounds > 0; rounds -= failed_in(WORLD) == VICTIM) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, win);
        MPI_Fetch_and_op((int[]){1}, &now, MPI_INT, 0, 0, MPI_SUM, win);
        MPI_Win_flush(0, win);
        MPI_Win_unlock(0, win);
        CHECK(now > before);
        before = now;
    }
}

// The victim spends nearly all its time inside an accumulate, which keeps others out.
static void death_in_accumulate(void) {
    MPI_Win win;
    int *base, before, after;
    MPI_Win_allocate(sizeof data, sizeof *base, MPI_INFO_NULL, WORLD, &base, &win);
    MPI_Win_lock_all(0, win);
    meet_survivors();
    if (rank == VICTIM) {
        signal(SIGALRM, strike);
        for (ualarm(20000, 0);; MPI_Win_flush(0, win))
            MPI_Accumulate(data, LONG, MPI_INT, 0, 0, LONG, MPI_INT, MPI_SUM, win);
    }
    await_death(VICTIM);
    MPI_Fetch_and_op((int[]){1 << rank}, &before, MPI_INT, 0, 0, MPI_BXOR, win);
    MPI_Fetch_and_op(NULL, &after, MPI_INT, 0, 0, MPI_NO_OP, win);
    CHECK_EQ(MPI_Win_unlock_all(win), MPI_SUCCESS);
    CHECK((before ^ after) & 1 << rank);
}

static void files(void) {
    MPI_File file;
    int word = -1;
    CHECK_EQ(MPI_File_open(WORLD, "file", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file), MPI_SUCCESS);
    meet_survivors();
    die_if(VICTIM);
    CHECK_CLASS(MPI_File_write_at_all(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_File_set_size(file, 0), MPIX_ERR_PROC_FAILED);
    meet_survivors();
    CHECK_EQ(MPI_File_write_at(file, 4 * rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE), MPI_SUCCESS);
    MPI_File_read_at(file, 4 * rank, &word, 1, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_EQ(word, rank);
    CHECK_CLASS(MPI_File_close(&file), MPIX_ERR_PROC_FAILED);
    CHECK_EQ(file, MPI_FILE_NULL);
}

static void *receive_in_vain(void *source) {
    int word;
    return (void *)(long)class_of(MPI_Recv(&word, 1, MPI_INT, *(int *)source, 0, WORLD, MPI_STATUS_IGNORE));
}

static void threads(void) {
    pthread_t waiting[2];
    int sources[] = {VICTIM, rank == 0 ? 2 : 0};
    void *class;
    for (int i = 0; i < 2; i++)
        pthread_create(&waiting[i], NULL, receive_in_vain, &sources[i]);
    meet_survivors();
    die_if(VICTIM);
    pthread_join(waiting[0], &class);
    CHECK_EQ(class, MPIX_ERR_PROC_FAILED);
    meet_survivors();
    if (rank == 4)
        MPIX_Comm_revoke(WORLD);
    pthread_join(waiting[1], &class);
    CHECK_EQ(class, MPIX_ERR_REVOKED);
}

// The victim lives, but its TCP connections end.
static void cut_connection(void) {
    MPI_Barrier(WORLD);
    meet_survivors();
    for (int fd = 3; rank == VICTIM && fd < 256; fd++) {
        struct sockaddr_storage peer;
        if (getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0 && peer.ss_family != AF_UNIX)
            shutdown(fd, SHUT_RDWR);
    }
    MPI_Recv(NULL, 0, MPI_INT, VICTIM, 0, WORLD, MPI_STATUS_IGNORE);
    pause();
}

static void other_job(void) {
    MPI_Comm inter;
    MPI_Comm_get_parent(&inter);
    if (inter == MPI_COMM_NULL) {
        MPI_Comm_spawn(program, (char *[]){"other_job", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &inter, MPI_ERRCODES_IGNORE);
        meet_survivors();
        die_if(VICTIM);
    }
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    MPI_Barrier(inter);
    pause();
}

static void fatal_handler(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    die_if(VICTIM);
    MPI_Recv(NULL, 0, MPI_INT, rank == 0 ? VICTIM : 0, 0, WORLD, MPI_STATUS_IGNORE);
    pause();
}

int main(int argc, char **argv) {
#define SCENARIO(f) {#f, f}
    const struct { const char *name; void (*play)(void); } scenarios[] = {
        SCENARIO(transfers), SCENARIO(first_contact), SCENARIO(last_words), SCENARIO(wildcards),
        SCENARIO(acknowledgements), SCENARIO(collectives), SCENARIO(between_groups), SCENARIO(created_window),
        SCENARIO(allocated_window), SCENARIO(contended_lock), SCENARIO(files), SCENARIO(threads),
        SCENARIO(death_in_accumulate), SCENARIO(cut_connection), SCENARIO(other_job), SCENARIO(fatal_handler),
    };
    for (int i = 0, provided; argc == 2 && i < LENGTH(scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        MPI_Init_thread(NULL, NULL, scenarios[i].play == threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
        program = argv[0];
        start();
        MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
        scenarios[i].play();
        CHECK_EQ(MPI_Finalize(), MPI_SUCCESS);
        return finish();
    }
    return 2;
}
