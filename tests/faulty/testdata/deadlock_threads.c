// Two threads of each rank wait for anyone, and the main thread for them.
// want: ranks 0, 1: MPI_Recv at {recv} in listen_to; from any rank with tag 1
// want: ranks 0, 1: MPI_Recv at {recv} in listen_to; from any rank with tag 2
// never: cycle
#include <mpi.h>
#include <pthread.h>

static void *listen_to(void *tag) {
    int word;
    MPI_Recv(&word, 1, MPI_INT, MPI_ANY_SOURCE, *(int *)tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // {recv}
    return NULL;
}

int main(void) {
    int provided, tags[] = {1, 2};
    pthread_t threads[2];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, listen_to, &tags[i]);
    pthread_join(threads[0], NULL);
    MPI_Finalize();
    return 0;
}
