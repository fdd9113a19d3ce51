// What the programs of this folder share. tests/guest runs them; each takes the
// name of a scenario as its argument.
#ifndef GUEST_H
#define GUEST_H

#define _GNU_SOURCE
#include <dirent.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../check.h"

struct scenario {
    const char *name;
    void (*run)(void);
};

#define SCENARIO(function) {#function, function}
#define MAIN(...)                                                   \
    int main(int argc, char **argv) {                               \
        const struct scenario all[] = {__VA_ARGS__};                \
        for (int i = 0; argc == 2 && i < LENGTH(all); i++)          \
            if (strcmp(argv[1], all[i].name) == 0) {                \
                all[i].run();                                       \
                return finish();                                    \
            }                                                       \
        fprintf(stderr, "%s: name one of its scenarios\n", argv[0]); \
        return 2;                                                   \
    }

// Makes calls that enter Go and allocate there, so enough rounds run the collector.
static inline void churn(int rounds) {
    enum { BLOCKS = 4096 };
    int lengths[BLOCKS], offsets[BLOCKS], bytes;
    for (int i = 0; i < BLOCKS; i++) {
        lengths[i] = 1 + i % 2;
        offsets[i] = 4 * i;
    }
    while (rounds-- > 0) {
        MPI_Datatype type;
        MPI_Type_indexed(BLOCKS, lengths, offsets, MPI_CHAR, &type);
        MPI_Type_commit(&type);
        MPI_Type_size(type, &bytes);
        MPI_Type_free(&type);
        if (bytes != BLOCKS / 2 * 3)
            CHECK_EQ(bytes, BLOCKS / 2 * 3);
    }
}

static inline void set_timer(int which, long microseconds) {
    struct itimerval every = {{0, microseconds}, {0, microseconds}};
    setitimer(which, &every, NULL);
}

// Lists the process's threads other than the main one.
static inline int other_threads(int ids[], int room) {
    int n = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; (task = readdir(tasks)) != NULL && n < room;)
        if (atoi(task->d_name) != 0 && atoi(task->d_name) != getpid())
            ids[n++] = atoi(task->d_name);
    closedir(tasks);
    return n;
}

static inline int exit_code_of(pid_t child) {
    int status;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK(WIFEXITED(status));
    return WEXITSTATUS(status);
}

#endif
