// Spawned children learn their arguments, folder and environment, and talk with their parents.
// ranks: 0 2
// repeat: 2 mpiexec
// needs: one host
// peers: no
#define _GNU_SOURCE
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

static char self[PATH_MAX];
static volatile sig_atomic_t child_signals;

static void count_signal(int signal) { child_signals += signal == SIGCHLD; }

static int appnum(void) {
    int *value, found;
    MPI_Comm_get_attr(WORLD, MPI_APPNUM, &value, &found);
    return found ? *value : -1;
}

static int remote_size(MPI_Comm comm) {
    int n = -1;
    MPI_Comm_remote_size(comm, &n);
    return n;
}

// Each child describes itself to rank 0 of its parents.
static int child(MPI_Comm parent, int argc, char **argv) {
    char text[2 * PATH_MAX], folder[PATH_MAX];
    int length, sum = -1;
    MPI_Comm again;
    MPI_Comm_get_parent(&again);
    CHECK(again == parent);
    MPI_Comm_get_name(parent, text, &length);
    CHECK_TEXT(text, "MPI_COMM_PARENT");
    const char *colour = getenv("COLOUR"), *shape = getenv("SHAPE");
    length = sprintf(text, "%d/%d app %d %s %s", rank, size, appnum(), colour ? colour : "-", shape ? shape : "-");
    for (int i = 1; i < argc; i++)
        length += sprintf(text + length, " <%s>", argv[i]);
    if (colour != NULL)
        length += sprintf(text + length, " in %s", getcwd(folder, sizeof folder));
    MPI_Send(text, length + 1, MPI_CHAR, 0, 0, parent);
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, parent);
    CHECK_EQ(sum, remote_size(parent));
    MPI_Comm_disconnect(&parent);
    MPI_Comm_get_parent(&again);
    CHECK(again == MPI_COMM_NULL);
    return MPI_Finalize();
}

static int twin(MPI_Comm parent, int value) {
    MPI_Request request;
    MPI_Psend_init(&value, 1, 1, MPI_INT, 0, 0, parent, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Pready(0, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Barrier(parent);
    MPI_Comm_disconnect(&parent);
    return MPI_Finalize();
}

// Two jobs make the same calls, and their partitioned messages stay apart.
static void twins(void) {
    MPI_Comm children[2];
    int values[2] = {-1, -1};
    for (int i = 0; i < 2; i++) {
        MPI_Comm_spawn(self, (char *[]){"twin", i ? "11" : "10", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &children[i], MPI_ERRCODES_IGNORE);
        MPI_Barrier(children[i]);
    }
    for (int i = 1; i >= 0; i--) {
        MPI_Request request;
        MPI_Precv_init(&values[i], 1, 1, MPI_INT, 0, 0, children[i], MPI_INFO_NULL, &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
        MPI_Comm_disconnect(&children[i]);
    }
    CHECK_LIST(values, 10, 11);
}

static void meet(MPI_Comm children, int count, const char *const *descriptions) {
    CHECK_EQ(remote_size(children), count);
    for (int i = 0; i < count && rank_in(children) == 0; i++) {
        char text[2 * PATH_MAX];
        MPI_Recv(text, sizeof text, MPI_CHAR, i, 0, children, MPI_STATUS_IGNORE);
        CHECK_TEXT(text, descriptions[i]);
    }
    int sum = -1;
    MPI_Allreduce(&(int){1}, &sum, 1, MPI_INT, MPI_SUM, children);
    CHECK_EQ(sum, count);
    MPI_Comm_disconnect(&children);
}

static MPI_Info info_of(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

static void one_program(void) {
    MPI_Comm children;
    int codes[] = {-1, -1, -1}, root = size - 1;
    if (rank == root)
        MPI_Comm_spawn(self, (char *[]){"two words", "", ":", "-n", NULL}, 2, MPI_INFO_NULL, root, WORLD, &children, codes);
    else
        MPI_Comm_spawn(NULL, NULL, -1, (MPI_Info)0, root, WORLD, &children, codes);
    CHECK_LIST(codes, MPI_SUCCESS, MPI_SUCCESS, -1);
    meet(children, 2, (const char *[]){"0/2 app 0 - - <two words> <> <:> <-n>", "1/2 app 0 - - <two words> <> <:> <-n>"});
}

static void several_programs(void) {
    char folder[PATH_MAX], name[PATH_MAX];
    MPI_Info infos[] = {info_of("wdir", "/"), info_of("soft", "0,5"), info_of("soft", "7:0:-3,4")};
    MPI_Info_set(infos[0], "path", dirname(strcpy(folder, self)));
    MPI_Info_set(infos[0], "env", "COLOUR=deep red\nSHAPE=a=b");
    char *commands[] = {basename(strcpy(name, self)), self, self};
    char **arguments[] = {(char *[]){"first", NULL}, MPI_ARGV_NULL, (char *[]){NULL}};
    MPI_Comm children;
    int codes[6];
    fill(codes, 6, -1);
    MPI_Comm_spawn_multiple(3, commands, arguments, (int[]){1, 1, 3}, infos, 0, WORLD, &children, codes);
    CHECK_LIST(codes, MPI_SUCCESS, MPI_ERR_SPAWN, MPI_SUCCESS, MPI_ERR_SPAWN, MPI_ERR_SPAWN, -1);
    meet(children, 2, (const char *[]){"0/2 app 0 deep red a=b <first> in /", "1/2 app 2 - -"});
    for (int i = 0; i < 3; i++)
        MPI_Info_free(&infos[i]);
}

static void refused(const char *command, int count, MPI_Info info, int class, const char *reason) {
    MPI_Comm children = WORLD;
    int codes[] = {-1, -1, -1}, length;
    int code = MPI_Comm_spawn(command, MPI_ARGV_NULL, count, info, 0, WORLD, &children, codes);
    char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &length);
    CHECK_TEXT(strstr(text, reason) ? reason : text, reason);
    CHECK_CLASS(code, class);
    CHECK(children == MPI_COMM_NULL);
    for (int i = 0; i < 3; i++)
        CHECK_EQ(i < count ? class_of(codes[i]) : codes[i], i < count ? MPI_ERR_SPAWN : -1);
    if (info != MPI_INFO_NULL)
        MPI_Info_free(&info);
}

// There is room to start the job, but not to connect to it, even if the last job's link closes meanwhile.
static void short_of_descriptors(void) {
    enum { SPARE = 6 };
    struct rlimit limit;
    int taken[256], count = 0;
    CHECK_EQ(getrlimit(RLIMIT_NOFILE, &limit), 0);
    if (rank == 0) {
        CHECK_EQ(setrlimit(RLIMIT_NOFILE, &(struct rlimit){LENGTH(taken), limit.rlim_max}), 0);
        while ((taken[count] = dup(1)) >= 0)
            count++;
        CHECK(count >= SPARE);
        for (int i = 0; i < SPARE; i++)
            close(taken[--count]);
    }
    refused(self, 1, MPI_INFO_NULL, MPI_ERR_SPAWN, "raise ulimit -n");
    while (count > 0)
        close(taken[--count]);
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
}

static void failures(void) {
    MPI_Comm children;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    refused("./no such program", 2, MPI_INFO_NULL, MPI_ERR_SPAWN, "no such file");
    refused("true", 2, MPI_INFO_NULL, MPI_ERR_SPAWN, "without calling MPI_Init");
    refused("false", 1, MPI_INFO_NULL, MPI_ERR_SPAWN, "exited with code 1");
    refused(self, 1, info_of("wdir", "/no such folder"), MPI_ERR_SPAWN, "working folder");
    refused(self, 1, info_of("host", "-bad"), MPI_ERR_SPAWN, "info key host");
    refused(self, 1, info_of("hostfile", "/no such file"), MPI_ERR_SPAWN, "info key hostfile");
    refused(self, 2, info_of("soft", "3:9"), MPI_ERR_SPAWN, "allows no number");
    refused(self, 2, info_of("soft", "1:2:0"), MPI_ERR_INFO_VALUE, "info key soft");
    refused(self, 1, info_of("env", "COLOUR"), MPI_ERR_INFO_VALUE, "NAME=value");
    refused(self, 0, MPI_INFO_NULL, MPI_ERR_SPAWN, "no process to start");
    refused(self, -1, MPI_INFO_NULL, MPI_ERR_ARG, "maxprocs");
    refused(NULL, 0, MPI_INFO_NULL, MPI_ERR_ARG, "command");
    CHECK_CLASS(MPI_Comm_spawn(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, size, WORLD, &children, MPI_ERRCODES_IGNORE), MPI_ERR_ROOT);
    CHECK_CLASS(MPI_Comm_spawn_multiple(0, NULL, MPI_ARGVS_NULL, NULL, NULL, 0, WORLD, &children, MPI_ERRCODES_IGNORE), MPI_ERR_ARG);
    // One child waits in MPI_Init for another that never comes.
    CHECK_CLASS(MPI_Comm_spawn_multiple(2, (char *[]){self, "true"}, MPI_ARGVS_NULL, (int[]){1, 1},
                                        (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, WORLD, &children, MPI_ERRCODES_IGNORE),
                MPI_ERR_SPAWN);
}

int main(int argc, char **argv) {
    CHECK(realpath(argv[0], self) != NULL || getenv("COLOUR") != NULL);
    signal(SIGCHLD, count_signal);
    start();
    MPI_Comm parent;
    MPI_Comm_get_parent(&parent);
    if (parent != MPI_COMM_NULL)
        return argc == 3 && strcmp(argv[1], "twin") == 0 ? twin(parent, atoi(argv[2])) : child(parent, argc, argv);
    one_program();
    failures();
    short_of_descriptors();
    several_programs();
    if (rank == 0)
        twins();
    CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
    CHECK_EQ(child_signals, 0);
    return finish();
}
