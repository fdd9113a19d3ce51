// Children, the environment and the process's limits.
#include "guest.h"

#include <sys/resource.h>

static void children(void) {
    start();
    churn(100);
    pid_t child = fork();
    if (child == 0) {
        int flag;
        CHECK_EQ(MPI_Barrier(WORLD), MPI_ERR_OTHER);
        CHECK_EQ(MPI_Send(&rank, 1, MPI_INT, next(), 0, WORLD), MPI_ERR_OTHER);
        CHECK_EQ(MPI_Finalized(&flag), MPI_SUCCESS);
        CHECK_EQ(flag, 0);
        CHECK_EQ(MPI_Finalize(), MPI_ERR_OTHER);
        exit(7);
    }
    CHECK_EQ(exit_code_of(child), 7);
    if ((child = fork()) == 0)
        MPI_Abort(WORLD, 9);
    CHECK_EQ(exit_code_of(child), 9);

    CHECK_EQ(WEXITSTATUS(system("exit 5")), 5);
    char line[16];
    FILE *output = popen("echo hello", "r");
    CHECK(fgets(line, sizeof line, output) != NULL);
    CHECK_TEXT(line, "hello\n");
    CHECK_EQ(pclose(output), 0);

    int mine = 100 + rank, got;
    MPI_Sendrecv(&mine, 1, MPI_INT, next(), 0, &got, 1, MPI_INT, previous(), 0, WORLD, MPI_STATUS_IGNORE);
    CHECK_EQ(got, 100 + previous());
}

static void fork_before_init(void) {
    int ids[1];
    CHECK_EQ(other_threads(ids, 1), 0);
    pid_t child = fork();
    if (child != 0)
        exit(exit_code_of(child));
    start();
    churn(100);
    CHECK_EQ(MPI_Barrier(WORLD), MPI_SUCCESS);
}

static void late_setenv(void) {
    int flag;
    MPI_Initialized(&flag); // starts the runtime
    setenv("GOMPI_EAGER_LIMIT", "plenty", 1);
    start();
}

static void open_file_limit_stays(void) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 200;
    CHECK_EQ(setrlimit(RLIMIT_NOFILE, &limit), 0);
    start();
    getrlimit(RLIMIT_NOFILE, &limit);
    CHECK_EQ(limit.rlim_cur, 200);
}

static void start_within(rlim_t kib) {
    CHECK_EQ(setrlimit(RLIMIT_AS, &(struct rlimit){kib << 10, kib << 10}), 0);
    start();
    churn(100);
    CHECK_EQ(MPI_Barrier(WORLD), MPI_SUCCESS);
}

static void too_little_address_space(void) { start_within(500000); }
static void enough_address_space(void) { start_within(1500000); }

MAIN(SCENARIO(children), SCENARIO(fork_before_init), SCENARIO(late_setenv), SCENARIO(open_file_limit_stays),
     SCENARIO(too_little_address_space), SCENARIO(enough_address_space))
