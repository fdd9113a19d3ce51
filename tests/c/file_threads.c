// A thread that a file keeps waiting holds up no other, and threads share the shared pointer.
// ranks: 1 2
// flags: -pthread
// peers: no
#include <pthread.h>
#include <sys/stat.h>

#include "files.h"

enum { THREADS = 2, EACH = 20 };

static MPI_File fh;
static char pipe_name[32];

// Opening one end of a pipe blocks until the other end is opened.
static void *open_pipe(void *amode) {
    MPI_File end;
    int code = MPI_File_open(MPI_COMM_SELF, pipe_name, *(int *)amode, MPI_INFO_NULL, &end);
    *(int *)amode = code ? code : MPI_File_close(&end);
    return NULL;
}

static void *append(void *first) {
    for (int value = *(int *)first; value < *(int *)first + EACH; value++)
        MPI_File_write_shared(fh, &value, 1, MPI_INT, MPI_STATUS_IGNORE);
    return NULL;
}

static void in_threads(void *(*work)(void *), int *arguments) {
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++)
        CHECK_EQ(pthread_create(&threads[t], NULL, work, &arguments[t]), 0);
    for (int t = 0; t < THREADS; t++)
        pthread_join(threads[t], NULL);
}

int main(void) {
    int provided, ends[THREADS] = {MPI_MODE_RDONLY, MPI_MODE_WRONLY};
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    start_in_folder();
    snprintf(pipe_name, sizeof pipe_name, "pipe-%d", rank);
    CHECK_EQ(mkfifo(pipe_name, 0600), 0);
    in_threads(open_pipe, ends);
    CHECK_LIST(ends, MPI_SUCCESS, MPI_SUCCESS);
    unlink(pipe_name);

    static int all[MAX_RANKS * THREADS * EACH], seen[LENGTH(all)];
    int total = size * THREADS * EACH;
    fh = open_with(NULL);
    OK(MPI_File_set_atomicity(fh, 1));
    in_threads(append, (int[]){rank * THREADS * EACH, (rank * THREADS + 1) * EACH});
    CHECK_EQ(peek(all, sizeof all, 0), total * sizeof(int));
    for (int i = 0; i < total; i++)
        CHECK(all[i] >= 0 && all[i] < total && seen[all[i]]++ == 0);

    // A file that is never closed does not hold up MPI_Finalize.
    if (rank == 0)
        OK(MPI_File_delete("data", MPI_INFO_NULL));
    return finish_in_folder();
}
