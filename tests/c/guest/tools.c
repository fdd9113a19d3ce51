// A correct program and some faulty ones, to run under debuggers and memory checkers.
// They branch on all that they receive, so a checker that takes it for undefined says so.
#include "guest.h"

enum { LARGE = 1 << 16 };

static int *numbers(int n, int first) {
    int *all = malloc(n * sizeof *all);
    for (int i = 0; i < n; i++)
        all[i] = first + i;
    return all;
}

static void exchange(int n) {
    int *out = numbers(n, rank), *in = malloc(n * sizeof *in), count;
    MPI_Request request;
    MPI_Status status;
    MPI_Irecv(in, n, MPI_INT, previous(), n, WORLD, &request);
    MPI_Send(out, n, MPI_INT, next(), n, WORLD);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &count);
    CHECK_EQ(count, n);
    CHECK_EQ(status.MPI_TAG, n);
    for (int i = 0; i < n; i++)
        CHECK_EQ(in[i], previous() + i);
    free(in);
    free(out);
}

static void add(void *in, void *inout, int *n, MPI_Datatype *type) {
    CHECK_EQ(*type, MPI_INT);
    for (int i = 0; i < *n; i++)
        ((int *)inout)[i] += ((int *)in)[i];
}

static void reduce(int n, MPI_Op op) {
    int *mine = numbers(n, rank), *sums = malloc(n * sizeof *sums);
    MPI_Allreduce(mine, sums, n, MPI_INT, op, WORLD);
    for (int i = 0; i < n; i++)
        CHECK_EQ(sums[i], size * (size - 1) / 2 + size * i);
    free(sums);
    free(mine);
}

static void put(void) {
    int *memory = malloc(sizeof *memory);
    MPI_Win window;
    MPI_Win_create(memory, sizeof *memory, 1, MPI_INFO_NULL, WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, next(), 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    CHECK_EQ(*memory, previous());
    MPI_Win_free(&window);
    free(memory);
}

static void *use_from_thread(void *unused) {
    exchange(3);
    return unused;
}

static void correct(void) {
    int provided, length;
    char name[MPI_MAX_OBJECT_NAME];
    MPI_Op op;
    pthread_t thread;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    MPI_Comm_get_name(WORLD, name, &length);
    CHECK_TEXT(name, "MPI_COMM_WORLD");
    MPI_Op_create(add, 1, &op);
    for (int n = 1; n <= LARGE; n *= 16) {
        exchange(n);
        reduce(n, MPI_SUM);
        reduce(n, op);
    }
    MPI_Op_free(&op);
    put();
    churn(40);
    pthread_create(&thread, NULL, use_from_thread, NULL);
    pthread_join(thread, NULL);
}

static void overruns(void) {
    start();
    int *all = numbers(size, 0);
    MPI_Allgather(&rank, 1, MPI_INT, all, 1, MPI_INT, WORLD);
    CHECK(all[size] != -1);
    free(all);
}

static void leaks(void) {
    start();
    for (int i = 0; i < 10; i++)
        MPI_Bcast(numbers(5, 0), 5, MPI_INT, 0, WORLD);
}

static void reads_unset(void) {
    start();
    int *two = malloc(2 * sizeof *two);
    MPI_Sendrecv(&rank, 1, MPI_INT, next(), 0, two, 2, MPI_INT, previous(), 0, WORLD, MPI_STATUS_IGNORE);
    if (two[1] == 12345)
        puts("by chance");
    free(two);
}

static void passes_bad_buffer(void) {
    start();
    MPI_Reduce_local(&rank, (void *)(1 << 13), 1, MPI_INT, MPI_PROD);
}

MAIN(SCENARIO(correct), SCENARIO(overruns), SCENARIO(leaks), SCENARIO(reads_unset), SCENARIO(passes_bad_buffer))
