// Starting and ending MPI, and what it says about itself.
// ranks: 0 1 3
#include "check.h"
#include <pthread.h>
#include <time.h>

static void *ask_if_main(void *answer) {
    MPI_Is_thread_main(answer);
    return NULL;
}

static void check_state(int want_initialized, int want_finalized) {
    int flag = -1;
    MPI_Initialized(&flag);
    CHECK_EQ(flag, want_initialized);
    MPI_Finalized(&flag);
    CHECK_EQ(flag, want_finalized);

    int version, subversion, length;
    MPI_Get_version(&version, &subversion);
    CHECK_EQ(version, MPI_VERSION);
    CHECK_EQ(subversion, MPI_SUBVERSION);
    static char library[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(library, &length);
    CHECK(strncmp(library, "MPICH Version:", 14) == 0);
    CHECK(length > 14 && length < MPI_MAX_LIBRARY_VERSION_STRING);
}

static void threads(int provided) {
    int level = -1, is_main = -1;
    CHECK(provided >= MPI_THREAD_SERIALIZED);
    MPI_Query_thread(&level);
    CHECK_EQ(level, provided);
    MPI_Is_thread_main(&is_main);
    CHECK_EQ(is_main, 1);
    pthread_t thread;
    CHECK_EQ(pthread_create(&thread, NULL, ask_if_main, &is_main), 0);
    pthread_join(thread, NULL);
    CHECK_EQ(is_main, 0);
}

static int world_attribute(int key) {
    int *value, found = 0;
    MPI_Comm_get_attr(WORLD, key, &value, &found);
    CHECK(found);
    return *value;
}

static void attributes(void) {
    int tag = world_attribute(MPI_TAG_UB), got = -1;
    CHECK(tag >= 32767);
    MPI_Status status;
    MPI_Sendrecv(&rank, 1, MPI_INT, next(), tag, &got, 1, MPI_INT, previous(), MPI_ANY_TAG, WORLD, &status);
    CHECK_EQ(status.MPI_TAG, tag);
    CHECK_EQ(world_attribute(MPI_IO), MPI_ANY_SOURCE);
    int global = world_attribute(MPI_WTIME_IS_GLOBAL);
    CHECK(global == 0 || global == 1);
    CHECK(world_attribute(MPI_LASTUSEDCODE) >= MPI_ERR_LASTCODE);
}

static void clock_and_host(void) {
    double before = MPI_Wtime();
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    double passed = MPI_Wtime() - before;
    CHECK(passed >= 0.004 && passed < 1000); // in seconds, not in a smaller unit
    CHECK(MPI_Wtick() > 0 && MPI_Wtick() <= 0.01);

    char name[MPI_MAX_PROCESSOR_NAME];
    int length = -1;
    MPI_Get_processor_name(name, &length);
    CHECK(length > 0);
    CHECK_EQ(length, strlen(name));
    CHECK_EQ(MPI_Pcontrol(1), MPI_SUCCESS);
}

static void memory(void) {
    enum { N = 100000 };
    int *block;
    MPI_Alloc_mem(N * sizeof(int), MPI_INFO_NULL, &block);
    fill(block, N, rank);
    MPI_Bcast(block, N, MPI_INT, size - 1, WORLD);
    CHECK_EQ(block[N - 1], size - 1);

    MPI_Aint first, third;
    MPI_Get_address(&block[0], &first);
    MPI_Get_address(&block[2], &third);
    CHECK_EQ((MPI_Aint_diff)(third, first), 2 * sizeof(int));
    CHECK_EQ((MPI_Aint_add)(first, 2 * sizeof(int)), third);
    CHECK_EQ(MPI_Free_mem(block), MPI_SUCCESS);
    MPI_Alloc_mem(0, MPI_INFO_NULL, &block);
    CHECK_EQ(MPI_Free_mem(block), MPI_SUCCESS);
}

int main(int argc, char **argv) {
    int provided = -1;
    check_state(0, 0);
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &provided);
    start();
    check_state(1, 0);
    threads(provided);
    attributes();
    clock_and_host();
    memory();
    MPI_Finalize();
    check_state(1, 1);
    return finish();
}
