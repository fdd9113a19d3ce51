// Rank 0 spawns this program again, and then both sides do what the first argument says.
#include <dirent.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char **arguments;

static int is(const char *scene) { return strcmp(arguments[1], scene) == 0; }

static MPI_Comm spawn(int count) {
    MPI_Comm children;
    MPI_Info info;
    MPI_Info_create(&info);
    if (getenv("KEY") != NULL)
        MPI_Info_set(info, getenv("KEY"), getenv("VALUE"));
    MPI_Comm_spawn(arguments[0], arguments + 1, count, info, 0, MPI_COMM_WORLD, &children, MPI_ERRCODES_IGNORE);
    MPI_Info_free(&info);
    return children;
}

static int descriptors(int pid) {
    char path[64];
    int count = 0;
    sprintf(path, "/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    while (readdir(folder) != NULL)
        count++;
    closedir(folder);
    return count;
}

static long resident_kib(int pid) {
    char path[64];
    long pages = 0;
    sprintf(path, "/proc/%d/statm", pid);
    FILE *file = fopen(path, "r");
    if (fscanf(file, "%*d %ld", &pages) != 1)
        exit(1);
    fclose(file);
    return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

// It prints the growth of this process and of mpiexec over the rounds after the first quarter.
static void rounds(int count) {
    int pids[] = {getpid(), getppid()}, open[2];
    long memory[2];
    for (int round = 0; round < count; round++) {
        for (int i = 0; i < 2 && round == count / 4; i++)
            open[i] = descriptors(pids[i]), memory[i] = resident_kib(pids[i]);
        MPI_Comm children = spawn(1);
        MPI_Comm_disconnect(&children);
    }
    for (int i = 0; i < 2; i++) {
        for (int tries = 0; tries < 1000 && descriptors(pids[i]) > open[i]; tries++)
            usleep(10000); // the last jobs are still ending
        printf("%d %ld\n", descriptors(pids[i]) - open[i], resident_kib(pids[i]) - memory[i]);
    }
}

static void child(MPI_Comm parent, int rank) {
    if (is("place")) {
        int *universe, found;
        MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_UNIVERSE_SIZE, &universe, &found);
        printf("child %d with %s, universe %d\n", rank, getenv("MPI_LOCALNRANKS"), found ? *universe : 0);
    }
    if (is("child-aborts") || is("child-crashes") || is("parent-aborts") || is("parent-killed")) {
        printf("pid %d\n", getpid());
        MPI_Barrier(parent);
        if (is("child-aborts") || is("child-crashes"))
            MPI_Recv(NULL, 0, MPI_INT, 0, 0, parent, MPI_STATUS_IGNORE);
        MPI_Barrier(MPI_COMM_WORLD);
        if (is("child-aborts") && rank == 1)
            MPI_Abort(MPI_COMM_WORLD, 42);
        if (is("child-crashes") && rank == 1)
            raise(SIGKILL);
        pause();
    }
    MPI_Comm_disconnect(&parent);
    MPI_Finalize();
    if (is("outlive") || is("fail-later")) {
        usleep(300000);
        printf("child %d is done\n", rank);
    }
    exit(is("fail-later") ? 3 : 0);
}

int main(int argc, char **argv) {
    MPI_Comm parent;
    char port[MPI_MAX_PORT_NAME];
    int rank;
    arguments = argv;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        child(parent, rank);
    if (is("rounds")) {
        rounds(atoi(argv[2]));
    } else if (is("publish")) {
        MPI_Publish_name(argv[2], MPI_INFO_NULL, "the port");
        printf("pid %d\n", getpid());
        pause();
    } else if (is("lookup")) {
        MPI_Lookup_name(argv[2], MPI_INFO_NULL, port);
        puts(port);
    } else {
        MPI_Comm children = spawn(is("place") ? 3 : 2);
        if (is("child-aborts") || is("child-crashes")) {
            MPI_Barrier(children);
            for (int i = 0; i < 2; i++)
                MPI_Send(NULL, 0, MPI_INT, i, 0, children);
            pause(); // outside MPI, where no message would tell
        }
        if (is("parent-aborts") || is("parent-killed"))
            MPI_Barrier(children);
        if (is("parent-aborts"))
            MPI_Abort(MPI_COMM_WORLD, 43);
        if (is("parent-killed"))
            raise(SIGKILL);
        MPI_Comm_disconnect(&children);
    }
    return MPI_Finalize();
}
