// A program with checkpoints runs in a job that has no folder for them. tests/checkpoint has the jobs with one.
// ranks: 0 2
// peers: no
// needs: MPICH's ABI
// repeat: no
// fails: checkpoint: MPIX_Checkpoint; has no folder; --checkpoint-dir
#include "check.h"

#include <signal.h>

static int count_call(void *calls) {
    ++*(int *)calls;
    return MPI_SUCCESS;
}

int main(int argc, char **argv) {
    start();
    if (argc > 1 && strcmp(argv[1], "checkpoint") == 0)
        MPIX_Checkpoint();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);

    int state = 7, flag = 1, calls = 0;
    CHECK_EQ(MPIX_Checkpoint_protect("state", &state, sizeof state), MPI_SUCCESS);
    CHECK_EQ(MPIX_Checkpoint_protect("nothing", NULL, 0), MPI_SUCCESS);
    CHECK_EQ(MPIX_Checkpoint_add_callbacks(count_call, count_call, NULL, &calls), MPI_SUCCESS);
    CHECK_EQ(MPIX_Checkpoint_restore(&flag), MPI_SUCCESS);
    CHECK_EQ(flag, 0);
    flag = 1;
    CHECK_EQ(MPIX_Checkpoint_if_due(&flag), MPI_SUCCESS);
    CHECK_EQ(flag, 0);
    CHECK_CLASS(MPIX_Checkpoint(), MPI_ERR_OTHER);
    CHECK_EQ(state, 7);
    CHECK_EQ(calls, 0);
    CHECK(signal(SIGTERM, SIG_DFL) == SIG_DFL);
    CHECK(signal(SIGUSR1, SIG_DFL) == SIG_DFL);

    CHECK_CLASS(MPIX_Checkpoint_protect(NULL, &state, sizeof state), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Checkpoint_protect("", &state, sizeof state), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Checkpoint_protect("state", NULL, sizeof state), MPI_ERR_BUFFER);
    CHECK_CLASS(MPIX_Checkpoint_protect("state", MPI_IN_PLACE, sizeof state), MPI_ERR_BUFFER);
    CHECK_CLASS(MPIX_Checkpoint_protect("state", &state, -1), MPI_ERR_COUNT);
    CHECK_CLASS(MPIX_Checkpoint_restore(NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPIX_Checkpoint_if_due(NULL), MPI_ERR_ARG);
    return finish();
}
