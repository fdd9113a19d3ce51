// Two ranks, of which argv[1] says what they do wrong or oddly.
#include "kills.h"

static const char *mode;

static int is(const char *name) { return strcmp(mode, name) == 0; }

static void use_feature(void) {
    MPI_Win window;
    MPI_File file;
    char port[MPI_MAX_PORT_NAME];
    if (is("window"))
        MPI_Win_create(port, 1, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    if (is("file"))
        MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    if (is("port"))
        MPI_Open_port(MPI_INFO_NULL, port);
    if (is("name"))
        MPI_Lookup_name("service", MPI_INFO_NULL, port);
}

int main(int argc, char **argv) {
    int rank, provided, word = 0;
    mode = argv[1];
    plan_death();
    MPI_Init_thread(&argc, &argv, is("threads") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    use_feature();
    for (int step = 0; step < 4; step++) {
        fprintf(stderr, "rank %d, life %d, step %d\n", rank, life, step);
        if (rank == 0) {
            MPI_Recv(&word, 1, MPI_INT, 1, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            MPI_Send(&step, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
            continue;
        }
        word = is("data") ? life : 0;
        if (!is("skip") || life == 0)
            MPI_Send(&word, 1, MPI_INT, 0, is("tag") ? life : 0, MPI_COMM_WORLD);
        MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (is("crash") && step == 2)
            raise(SIGSEGV);
        if (is("exit") && step == 2)
            exit(5);
        may_die();
    }
    finalize();
    if (is("late") && rank == 1)
        raise(SIGKILL);
    return 0;
}
