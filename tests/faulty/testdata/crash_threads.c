// Threads that never called MPI jump through a null pointer together.
// flags: -pthread
// code: 139
// want: rank 1: crashed with SIGSEGV
// want: rank 1; at {jump} in work
#include <mpi.h>
#include <pthread.h>

static void (*volatile kernel)(void);
static pthread_barrier_t together;

static void *work(void *unused) {
    pthread_barrier_wait(&together);
    kernel(); // {jump}
    return unused;
}

int main(void) {
    int rank, provided;
    pthread_t threads[4];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 1) {
        pthread_barrier_init(&together, NULL, 4);
        for (int i = 0; i < 4; i++)
            pthread_create(&threads[i], NULL, work, NULL);
        pthread_join(threads[0], NULL);
    }
    MPI_Finalize();
    return 0;
}
