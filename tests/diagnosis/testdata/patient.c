// Jobs in which rank 0 does what argv[1] says, while the others wait for its broadcast.
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LONG_WAIT = 4 }; // seconds; more than it takes to find a deadlock

static void *send_late(void *unused) {
    sleep(LONG_WAIT);
    MPI_Send(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF);
    return unused;
}

static void lead(const char *mode, int size) {
    char port[MPI_MAX_PORT_NAME];
    pthread_t thread;
    MPI_Comm other;
    MPI_Request request;
    int done = 0;
    if (!strcmp(mode, "sleep"))
        sleep(LONG_WAIT);
    if (!strcmp(mode, "input") && getchar() == EOF)
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (!strcmp(mode, "thread")) {
        pthread_create(&thread, NULL, send_late, NULL);
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
        pthread_join(thread, NULL);
    }
    if (!strcmp(mode, "port")) {
        MPI_Open_port(MPI_INFO_NULL, port);
        printf("port %s\n", port);
        MPI_Comm_accept(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
        MPI_Recv(NULL, 0, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
        MPI_Comm_disconnect(&other);
    }
    if (!strcmp(mode, "poll")) {
        MPI_Irecv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
        for (double end = MPI_Wtime() + LONG_WAIT; MPI_Wtime() < end; usleep(1000))
            MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        MPI_Cancel(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (!strcmp(mode, "stop")) {
        printf("pid %d\n", getpid());
        raise(SIGSTOP);
    }
    if (!strcmp(mode, "queues")) {
        MPI_Irecv(port, 5, MPI_CHAR, MPI_ANY_SOURCE, 11, MPI_COMM_WORLD, &request);
        MPI_Issend(port + 5, 7, MPI_CHAR, size - 1, 12, MPI_COMM_WORLD, &request);
        puts("ready");
        pause();
    }
    if (!strcmp(mode, "deadlock"))
        MPI_Recv(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

int main(int argc, char **argv) {
    int rank, size, provided;
    MPI_Comm other;
    MPI_Init_thread(&argc, &argv, strcmp(argv[1], "thread") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!strcmp(argv[1], "ring"))
        MPI_Recv(NULL, 0, MPI_INT, (rank + 1) % size, rank % 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (!strcmp(argv[1], "connect")) {
        sleep(LONG_WAIT);
        MPI_Comm_connect(argv[2], MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
        sleep(LONG_WAIT);
        MPI_Send(NULL, 0, MPI_INT, 0, 0, other);
        MPI_Comm_disconnect(&other);
    }
    if (rank == 0)
        lead(argv[1], size);
    MPI_Bcast(&provided, 1, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Finalize();
    return 0;
}
