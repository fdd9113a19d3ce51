// Programs for --profile and --trace, chosen by the first argument.
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, size;
static char out[1 << 20], in[4][1 << 20];

// The last rank keeps the others waiting, in the call that is named.
static void late(const char *call)
{
    MPI_Request request;
    int last = size - 1;
    if (rank == last)
        usleep(500000);
    if (!strcmp(call, "barrier"))
        MPI_Barrier(WORLD);
    else if (!strcmp(call, "ssend") && rank != last)
        MPI_Ssend(out, 1, MPI_CHAR, last, 0, WORLD);
    else if (!strcmp(call, "ssend"))
        for (int i = 0; i < last; i++)
            MPI_Recv(in, 1, MPI_CHAR, i, 0, WORLD, IGNORE);
    else if (rank == last)
        for (int i = 0; i < last; i++)
            MPI_Send(out, 1, MPI_CHAR, i, 0, WORLD);
    else if (!strcmp(call, "wait")) {
        MPI_Irecv(in, 1, MPI_CHAR, MPI_ANY_SOURCE, 0, WORLD, &request);
        MPI_Wait(&request, IGNORE);
    } else {
        if (!strcmp(call, "probe"))
            MPI_Probe(MPI_ANY_SOURCE, 0, WORLD, IGNORE);
        MPI_Recv(in, 1, MPI_CHAR, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
    }
}

// Each message has a length of its own, by which its arrow is checked.
static void mixed(void)
{
    MPI_Comm reversed;
    MPI_Request requests[4];
    MPI_Message message;
    MPI_Comm_split(WORLD, 0, -rank, &reversed);
    MPI_Comm_set_name(reversed, "a \"b\"\\\n\xff");
    for (int from = 1; rank == 0 && from < size; from++)
        MPI_Recv(in, 100, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, reversed, IGNORE);
    if (rank != 0)
        MPI_Send(out, rank, MPI_CHAR, size - 1, 7, reversed);
    if (rank == 0) {
        MPI_Irecv(in[0], sizeof out, MPI_CHAR, MPI_ANY_SOURCE, 1, WORLD, &requests[0]);
        MPI_Irecv(in[1], sizeof out, MPI_CHAR, 1, 1, WORLD, &requests[1]);
        MPI_Recv(in[2], 100, MPI_CHAR, 1, 3, WORLD, IGNORE); // it overtakes tag 2
        MPI_Mprobe(1, 2, WORLD, &message, IGNORE);
        MPI_Mrecv(in[2], 100, MPI_CHAR, &message, IGNORE);
        MPI_Wait(&requests[1], IGNORE);
        MPI_Wait(&requests[0], IGNORE);
    } else if (rank == 1) {
        MPI_Isend(out, sizeof out, MPI_CHAR, 0, 1, WORLD, &requests[0]);
        MPI_Isend(out, 11, MPI_CHAR, 0, 1, WORLD, &requests[1]);
        MPI_Send(out, 12, MPI_CHAR, 0, 2, WORLD);
        MPI_Send(out, 13, MPI_CHAR, 0, 3, WORLD);
        MPI_Wait(&requests[0], IGNORE);
        MPI_Wait(&requests[1], IGNORE);
    }
    MPI_Barrier(WORLD);
}

static void bounce(MPI_Comm comm, int tag, int rounds)
{
    char data[2][8] = {{0}};
    for (int i = 0; i < rounds; i++)
        MPI_Sendrecv(data[0], 1 + i % 8, MPI_CHAR, 1 - rank, tag, data[1], 8, MPI_CHAR, 1 - rank, tag, comm, IGNORE);
}

static void *thread(void *tag)
{
    bounce(WORLD, (int)(long)tag, 50);
    return NULL;
}

static void session(void)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "timeline", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    bounce(comm, 0, 3);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
    MPI_Session_finalize(&session);
}

// Rank 0 is in a receive that rank 1 never serves.
static void stuck(const char *how)
{
    bounce(WORLD, 0, 3);
    if (rank == 0 || !strcmp(how, "deadlock"))
        MPI_Recv(in, 1, MPI_CHAR, 1 - rank, 9, WORLD, IGNORE);
    usleep(300000);
    if (!strcmp(how, "abort"))
        MPI_Abort(WORLD, 3);
    if (!strcmp(how, "kill"))
        raise(SIGKILL);
    pause();
}

int main(int argc, char **argv)
{
    const char *what = argv[1], *detail = argc > 2 ? argv[2] : "";
    int provided;
    if (!strcmp(what, "session")) {
        session();
        return 0;
    }
    MPI_Init_thread(NULL, NULL, strcmp(what, "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    if (!strcmp(what, "late"))
        late(detail);
    if (!strcmp(what, "mixed"))
        mixed();
    if (!strcmp(what, "bounce"))
        bounce(WORLD, 0, atoi(detail));
    for (int i = 0; !strcmp(what, "long") && i < 200; i++) {
        bounce(WORLD, 0, 1);
        for (int j = 0; j < 100; j++)
            MPI_Comm_size(WORLD, &size);
    }
    if (!strcmp(what, "stuck"))
        stuck(detail);
    if (!strcmp(what, "threads")) {
        pthread_t threads[2];
        for (long i = 0; i < 2; i++)
            pthread_create(&threads[i], NULL, thread, (void *)i);
        for (int i = 0; i < 2; i++)
            pthread_join(threads[i], NULL);
    }
    if (!strcmp(what, "once")) { // rank 1 dies unless it has before
        bounce(WORLD, 0, 5);
        if (rank == 1 && unlink(detail) == 0)
            raise(SIGKILL);
        bounce(WORLD, 0, 5);
    }
    MPI_Finalize();
    printf("done\n");
    return 0;
}
