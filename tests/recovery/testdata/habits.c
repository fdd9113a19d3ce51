// A ring with a checkpoint before the steps 4 and 8. argv[1] lists the natural things that it does besides.
#include <sys/stat.h>

#include "kills.h"

static const char *habits;
static MPI_Request standing;
static int rank, step, word;

static int has(const char *name) { return strstr(habits, name) != NULL; }

static int post(void *request) { return MPI_Irecv(&word, 1, MPI_INT, MPI_ANY_SOURCE, 9, MPI_COMM_WORLD, request); }

static int withdraw(void *request) { return MPI_Cancel(request) || MPI_Wait(request, MPI_STATUS_IGNORE); }

static void damage(const char *name) {
    FILE *file = fopen(name, "r+");
    require(file && fputs("damage", file) >= 0 && fclose(file) == 0, name);
}

// Rank 0 sends one more word in each life of rank 1.
static void only_receive(void) {
    for (int i = 0; i < 8; i++) {
        if (rank == 0) {
            for (struct stat lives; stat("lives.1", &lives) || lives.st_size <= i;)
                usleep(1000);
            MPI_Send(&i, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        } else {
            MPI_Recv(&word, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            may_die();
        }
    }
}

static void split_by_core(void) {
    MPI_Info info;
    MPI_Comm core;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_hw_resource_type", "hwloc://Core");
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_HW_GUIDED, 0, info, &core);
    require(core != MPI_COMM_NULL, "bound to a core");
}

int main(int argc, char **argv) {
    static char buffer[4096];
    int restored, sum, out, in;
    MPI_Request parts[2];
    MPI_Session session;
    habits = argv[1];
    plan_death();
    if (has("session"))
        require(MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session) == MPI_SUCCESS, "a session");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (has("sink"))
        only_receive();
    if (has("cores"))
        split_by_core();
    if (has("buffered"))
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    printf("%d: set-up\n", rank);
    fprintf(stderr, "a line\nand another\n");
    if (has("damage") && life > 0)
        damage("saved/ckpt-2/rank-1");
    MPI_Psend_init(&out, 1, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &parts[0]);
    MPI_Precv_init(&in, 1, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &parts[1]);
    sum = rank;
    MPIX_Checkpoint_protect("step", &step, sizeof step);
    MPIX_Checkpoint_protect("sum", &sum, sizeof sum);
    if (has("callbacks"))
        MPIX_Checkpoint_add_callbacks(withdraw, post, post, &standing);
    MPIX_Checkpoint_restore(&restored);
    if (restored)
        fprintf(stderr, "goes on at step %d\n", step);
    else if (has("callbacks"))
        post(&standing);
    if (has("barrier"))
        MPI_Barrier(MPI_COMM_WORLD);
    for (; step < 12; step++) {
        if (step == 4 || step == 8)
            MPIX_Checkpoint();
        if (has("barriers"))
            MPI_Barrier(MPI_COMM_WORLD);
        may_die();
        out = sum;
        if (has("partitioned")) {
            MPI_Startall(2, parts);
            MPI_Pready(0, parts[0]);
            MPI_Wait(&parts[0], MPI_STATUS_IGNORE);
            MPI_Wait(&parts[1], MPI_STATUS_IGNORE);
        } else {
            MPI_Sendrecv(&out, 1, MPI_INT, 1 - rank, 0, &in, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        }
        printf("%d: %d\n", rank, sum += in);
    }
    if (has("callbacks"))
        withdraw(&standing);
    MPI_Request_free(&parts[0]);
    MPI_Request_free(&parts[1]);
    if (has("session"))
        MPI_Session_finalize(&session);
    finalize();
    return 0;
}
