// Lets a test have ranks killed. KILLS lists RANK:LIFE:POINT:MICROSECONDS, and that life of
// the rank then dies so long after its POINTth call of may_die, wherever it is by then.
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int life, fatal_point = -1, fatal_delay, points;

static inline void may_die(void) {
    if (points++ != fatal_point)
        return;
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
    struct itimerspec when = {.it_value.tv_nsec = fatal_delay * 1000L};
    if (!fatal_delay || timer_create(CLOCK_MONOTONIC, &event, &timer) || timer_settime(timer, 0, &when, NULL))
        raise(SIGKILL);
}

// This is the call number 0, before MPI_Init. A file in the working folder counts the rank's lives.
static inline void plan_death(void) {
    const char *kills = getenv("KILLS"), *me = getenv("PMI_RANK");
    if (kills && me) {
        char name[32];
        snprintf(name, sizeof name, "lives.%s", me);
        int fd = open(name, O_WRONLY | O_CREAT | O_APPEND, 0600);
        if (write(fd, "+", 1) != 1)
            exit(3);
        life = lseek(fd, 0, SEEK_CUR) - 1;
        close(fd);
        for (int r, l, point, delay, n; sscanf(kills, " %d:%d:%d:%d%n", &r, &l, &point, &delay, &n) == 4; kills += n)
            if (r == atoi(me) && l == life)
                fatal_point = point, fatal_delay = delay;
    }
    may_die();
}

// No rank can be recovered after MPI_Finalize, so a death that is due comes before.
static inline void finalize(void) {
    if (fatal_point >= 0)
        raise(SIGKILL);
    MPI_Finalize();
}

static inline void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "wrong: %s\n", what);
        MPI_Abort(MPI_COMM_WORLD, 9);
    }
}

static inline unsigned long long mix(unsigned long long hash, unsigned long long word) {
    hash = (hash ^ word) * 0x9e3779b97f4a7c15ULL;
    return hash ^ hash >> 29;
}
