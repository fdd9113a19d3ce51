// A program forks before MPI_Init, and the two jobs of one process each join over a socket.
// ranks: 0
// fails: die: rank 0 of a connected job cannot be reached
// repeat: no
// needs: shm
// peers: no
#include "check.h"

#include <dirent.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int descriptors(void) {
    int n = 0;
    DIR *folder = opendir("/proc/self/fd");
    while (readdir(folder))
        n++;
    closedir(folder);
    return n;
}

// A window spans both jobs, and takes a group of the other's process.
static void put_across(MPI_Comm inter, MPI_Comm both, int child) {
    int *cell, value = 40 + child;
    MPI_Win win;
    MPI_Group other;
    MPI_Comm_remote_group(inter, &other);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, both, &cell, &win);
    MPI_Win_post(other, 0, win);
    MPI_Win_start(other, 0, win);
    MPI_Put(&value, 1, MPI_INT, !child, 0, 1, MPI_INT, win);
    MPI_Win_complete(win);
    MPI_Win_wait(win);
    CHECK_EQ(*cell, 40 + !child);
    MPI_Win_free(&win);
    MPI_Group_free(&other);

    MPI_Comm host;
    MPI_Comm_split_type(both, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host);
    CHECK_EQ(size_of(host), 1);
    MPI_Comm_free(&host);
}

static void write_across(MPI_Comm both, int child) {
    char name[64];
    snprintf(name, sizeof name, "/tmp/gompi-join-%d", (int)(child ? getppid() : getpid()));
    MPI_File file;
    int values[2] = {-1, -1}, own = 50 + child;
    CHECK_EQ(MPI_File_open(both, name, MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file),
             MPI_SUCCESS);
    MPI_File_write_ordered(file, &own, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Barrier(both);
    MPI_File_read_at_all(file, 0, values, 2, MPI_INT, MPI_STATUS_IGNORE);
    CHECK_LIST(values, 50, 51);
    CHECK_EQ(MPI_File_close(&file), MPI_SUCCESS);
}

static void die_while_connected(int socket, int child) {
    MPI_Comm inter;
    MPI_Comm_join(socket, &inter);
    if (child)
        _exit(0);
    MPI_Recv(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE);
}

static void meet(int socket, int child, int round) {
    MPI_Comm inter, both;
    CHECK_EQ(MPI_Comm_join(socket, &inter), MPI_SUCCESS);
    char mark = (char)round;
    CHECK_EQ(write(socket, &mark, 1), 1);
    CHECK_EQ(read(socket, &mark, 1), 1);
    CHECK_EQ(mark, (char)round);

    int value = round + child, sum = 0;
    MPI_Intercomm_merge(inter, child, &both);
    CHECK_EQ(rank_in(both), child);
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, both);
    CHECK_EQ(sum, 2 * round + 1);
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 0, 0, MPI_ANY_SOURCE, 0, inter, MPI_STATUS_IGNORE);
    CHECK_EQ(value, round + !child);
    put_across(inter, both, child);
    if (round == 1)
        write_across(both, child);
    if (round % 2)
        MPI_Comm_free(&both);
    MPI_Comm_disconnect(&inter);
    if (round % 2 == 0)
        MPI_Comm_free(&both);
}

enum { LARGE = 1 << 20 };
static int out[LARGE], in[LARGE];

// Disconnecting finishes a collective, and leaves persistent requests nobody to reach.
static void disconnect_with_requests(int socket, int child) {
    MPI_Comm inter;
    MPI_Request sum, again, barrier;
    MPI_Comm_join(socket, &inter);
    MPI_Comm_set_errhandler(inter, MPI_ERRORS_RETURN);
    fill(out, LARGE, 1 + child);
    MPI_Send_init(out, 1, MPI_INT, 0, 0, inter, &again);
    MPI_Barrier_init(inter, MPI_INFO_NULL, &barrier);
    MPI_Iallreduce(out, in, LARGE, MPI_INT, MPI_SUM, inter, &sum);
    CHECK_EQ(MPI_Comm_disconnect(&inter), MPI_SUCCESS);
    CHECK_EQ(MPI_Wait(&sum, MPI_STATUS_IGNORE), MPI_SUCCESS);
    CHECK_EQ(in[LARGE - 1], 1 + !child);
    CHECK_CLASS(MPI_Start(&again), MPI_ERR_REQUEST);
    CHECK_CLASS(MPI_Start(&barrier), MPI_ERR_REQUEST);
    MPI_Request_free(&again);
    MPI_Request_free(&barrier);
}

// A matched message keeps the connection open after its communicator is freed.
static void receive_after_freeing(int socket, int child) {
    MPI_Comm inter, last;
    MPI_Message message;
    MPI_Comm_join(socket, &inter);
    MPI_Comm_dup(inter, &last);
    MPI_Comm_disconnect(&inter);
    fill(out, LARGE, 9);
    if (child)
        MPI_Send(out, LARGE, MPI_INT, 0, 0, last);
    else
        MPI_Mprobe(0, 0, last, &message, MPI_STATUS_IGNORE);
    MPI_Comm_free(&last);
    if (!child) {
        MPI_Mrecv(in, LARGE, MPI_INT, &message, MPI_STATUS_IGNORE);
        CHECK_EQ(in[LARGE - 1], 9);
    }
}

int main(int argc, char **argv) {
    int ends[2], status = -1, rounds = 20;
    CHECK_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
    pid_t pid = fork();
    int child = pid == 0;
    close(ends[!child]);
    start();
    if (argc > 1 && strcmp(argv[1], "die") == 0)
        die_while_connected(ends[child], child);
    disconnect_with_requests(ends[child], child);
    receive_after_freeing(ends[child], child);
    meet(ends[child], child, 0);
    int before = descriptors();
    for (int round = 1; round < rounds; round++)
        meet(ends[child], child, round);
    // A dial that lost the race may not have closed yet.
    CHECK(descriptors() <= before + 2);
    // A job that has disconnected may end as it likes.
    if (child)
        _exit(7);
    CHECK_EQ(waitpid(pid, &status, 0), pid);
    CHECK_EQ(WEXITSTATUS(status), 7);
    return finish();
}
