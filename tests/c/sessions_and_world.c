// Sessions before, beside and after the World Model.
// ranks: 0 1 3
// flags: -pthread
// env: WHEN=before
// env: WHEN=across
// env: WHEN=one-rank
// env: WHEN=threads
// env: WHEN=exit-hook
// peers: no
// repeat: 3 mpiexec
// repeat: 3 WHEN=before
// repeat: 3 WHEN=across
// repeat: 3 WHEN=exit-hook
#include <pthread.h>

#include "session.h"

enum { THREADS = 4, ROUNDS = 60 };

static void *count_often(void *tag) {
    long total = 0;
    for (int i = 0; i < ROUNDS; i++)
        total += use_session("mpi://WORLD", tag, "MPI_THREAD_SINGLE");
    return (void *)total;
}

// The main thread asked for no thread support, and is busy in MPI when the first session starts.
static void check_threads(void) {
    pthread_t threads[THREADS];
    char *tags[THREADS] = {"a", "b", "c", "d"};
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, count_often, tags[i]);
    for (int i = 0; i < 1000; i++)
        CHECK_EQ(sum_over(WORLD, i), i * size);
    for (int i = 0; i < THREADS; i++) {
        void *total;
        pthread_join(threads[i], &total);
        CHECK_EQ((long)total, ROUNDS * size);
    }
}

static MPI_Session lasting = MPI_SESSION_NULL;

static void finalize_lasting(void) { MPI_Session_finalize(&lasting); }

static int when(const char *name) { return getenv("WHEN") && strcmp(getenv("WHEN"), name) == 0; }

int main(void) {
    MPI_Comm comm = MPI_COMM_NULL, dup;
    if (when("before"))
        find_place();
    if (when("exit-hook"))
        atexit(finalize_lasting);
    start();
    MPI_Comm_dup(WORLD, &dup);
    if (when("threads"))
        check_threads();
    if (when("one-rank") && rank == size - 1)
        CHECK_EQ(use_session("mpi://SELF", "", NULL), 1);
    if (when("across") || when("exit-hook")) {
        lasting = open_session(NULL);
        comm = comm_of(lasting, "mpi://WORLD", "lasting");
    }
    MPI_Finalize();

    if (comm != MPI_COMM_NULL) {
        int result;
        CHECK_EQ(sum_over(comm, 2), 2 * size);
        CHECK_CLASS(MPI_Comm_compare(comm, WORLD, &result), MPI_ERR_COMM);
        CHECK_CLASS(MPI_Comm_compare(comm, dup, &result), MPI_ERR_COMM);
        MPI_Comm_disconnect(&comm);
    }
    if (when("across"))
        finalize_lasting();
    if (!when("one-rank"))
        CHECK_EQ(use_session("mpi://WORLD", "afterwards", NULL), size);
    for (int i = 0; i < rank; i++)
        if (!when("one-rank") || rank == size - 1)
            CHECK_EQ(use_session("mpi://SELF", "", NULL), 1);
    return finish();
}
