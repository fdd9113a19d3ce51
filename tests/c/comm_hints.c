// Hints, nonblocking duplicates, splits by type, and MPI_INFO_ENV.
// ranks: 1 2 5
// peers: no
#define _GNU_SOURCE
#include <sched.h>
#include <unistd.h>

#include "session.h"

static const char *hint(MPI_Comm comm, const char *key) {
    MPI_Info info;
    MPI_Comm_get_info(comm, &info);
    return take_value(&info, key);
}

static void check_hints(void) {
    const char *tag = "mpi_assert_no_any_tag", *length = "mpi_assert_exact_length";
    MPI_Comm hinted, dup;
    MPI_Info info = info_with(tag, "true");
    MPI_Info_set(info, "unknown", "true");
    MPI_Comm_dup_with_info(WORLD, info, &hinted);
    MPI_Info_free(&info);
    CHECK_TEXT(hint(hinted, length), "false");
    CHECK_TEXT(hint(hinted, "unknown"), "(missing)");
    info = info_with(length, "true");
    MPI_Comm_set_info(hinted, info);
    CHECK_TEXT(hint(hinted, tag), "true");
    CHECK_TEXT(hint(hinted, length), "true");

    MPI_Request request;
    MPI_Comm_idup_with_info(hinted, info, &dup, &request);
    MPI_Info_free(&info);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    CHECK_TEXT(hint(dup, tag), "false");
    CHECK_TEXT(hint(dup, length), "true");
    MPI_Comm_free(&dup);
    MPI_Comm_disconnect(&hinted);
    CHECK_EQ(hinted, MPI_COMM_NULL);
}

static void check_idup(void) {
    int key, found, before, after, *got;
    MPI_Comm dup;
    MPI_Request request;
    MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(WORLD, key, &before);
    MPI_Comm_idup(WORLD, &dup, &request);
    MPI_Comm_set_attr(WORLD, key, &after);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_get_attr(dup, key, &got, &found);
    CHECK(found && got == &before);
    CHECK_EQ(sum_over(dup, 1), size);
    MPI_Comm_free(&dup);
}

// Returns the size of this rank's part, or 0 if it has none.
static int part_size(MPI_Comm comm, int type, const char *resource) {
    MPI_Info info = info_with(resource ? "mpi_hw_resource_type" : "other", resource ? resource : "key");
    MPI_Comm part;
    CHECK_EQ(MPI_Comm_split_type(comm, type, 0, info, &part), MPI_SUCCESS);
    int n = part == MPI_COMM_NULL ? 0 : size_of(part);
    if (n > 0) {
        CHECK(type != MPI_COMM_TYPE_HW_UNGUIDED || strncmp(value_of(info, "mpi_hw_resource_type"), "hwloc://", 8) == 0);
        MPI_Comm_free(&part);
    }
    MPI_Info_free(&info);
    return n;
}

static void check_split_type(void) {
    MPI_Comm part, inter;
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, -rank, MPI_INFO_NULL, &part);
    int near = size_of(part), mates[MAX_RANKS], odd = 0; // the ranks of this host, falling
    MPI_Allgather(&rank, 1, MPI_INT, mates, 1, MPI_INT, part);
    for (int i = 0; i < near; i++) {
        CHECK(i == 0 || mates[i] < mates[i - 1]);
        odd += mates[i] % 2;
    }
    if (getenv("MPI_LOCALNRANKS")) // from mpiexec or Hydra
        CHECK_EQ(near, atoi(getenv("MPI_LOCALNRANKS")));
    MPI_Comm_free(&part);
    CHECK_EQ(part_size(WORLD, rank ? MPI_COMM_TYPE_SHARED : MPI_UNDEFINED, NULL), rank ? near - (mates[near - 1] == 0) : 0);
    CHECK_EQ(part_size(WORLD, MPI_COMM_TYPE_HW_GUIDED, "mpi_shared_memory"), near);
    CHECK_EQ(part_size(WORLD, MPI_COMM_TYPE_HW_GUIDED, "abacus"), 0);
    CHECK_EQ(part_size(WORLD, MPI_COMM_TYPE_HW_GUIDED, NULL), 0);
    CHECK_CLASS(MPI_Comm_split_type(WORLD, 99, 0, MPI_INFO_NULL, &part), MPI_ERR_ARG);

    // Each rank binds itself to one of its CPUs.
    cpu_set_t allowed, one;
    sched_getaffinity(0, sizeof allowed, &allowed);
    int cpu = -1, cpus[MAX_RANKS], sharing = 0;
    for (int skip = rank % CPU_COUNT(&allowed); skip >= 0; skip -= CPU_ISSET(cpu, &allowed) != 0)
        cpu++;
    if (CPU_COUNT(&allowed) > 1)
        CHECK_EQ(part_size(MPI_COMM_SELF, MPI_COMM_TYPE_HW_GUIDED, "hwthread"), 0);
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    CHECK_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    MPI_Allgather(&cpu, 1, MPI_INT, cpus, 1, MPI_INT, WORLD);
    for (int i = 0; i < near; i++)
        sharing += cpus[mates[i]] == cpu;
    MPI_Info hardware;
    MPI_Get_hw_resource_info(&hardware);
    CHECK_TEXT(take_value(&hardware, "hwloc://PU"), "true");
    CHECK_EQ(part_size(WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, "hwloc://PU"), sharing);
    int n = part_size(WORLD, MPI_COMM_TYPE_HW_UNGUIDED, NULL);
    CHECK(near < size ? n == near : sharing == size ? n == 0 : sharing <= n && n < size);
    sched_setaffinity(0, sizeof allowed, &allowed);

    if (size > 1) {
        MPI_Comm_split(WORLD, rank % 2, 0, &part);
        MPI_Intercomm_create(part, 0, WORLD, 1 - rank % 2, 0, &inter);
        CHECK_EQ(part_size(inter, MPI_COMM_TYPE_SHARED, NULL), odd == 0 || odd == near ? 0 : rank % 2 ? odd : near - odd);
        CHECK_EQ(part_size(inter, rank % 2 ? MPI_UNDEFINED : MPI_COMM_TYPE_SHARED, NULL), 0);
    }
}

static MPI_Comm blamed;

static void note(MPI_Comm *comm, int *code, ...) { blamed = *comm, (void)code; }

static void check_whose_handler(MPI_Comm early) {
    CHECK_CLASS(MPI_Comm_split(early, 0, 0, NULL), MPI_ERR_ARG); // it follows MPI_COMM_WORLD's

    // The freed communicator's handle has gone to another by the time that its receive fails.
    MPI_Errhandler handler;
    MPI_Comm freed, successor;
    MPI_Request request;
    int data[2] = {0};
    MPI_Comm_create_errhandler(note, &handler);
    MPI_Comm_dup(MPI_COMM_SELF, &freed);
    MPI_Comm_set_errhandler(freed, handler);
    MPI_Irecv(data, 0, MPI_INT, 0, 0, freed, &request);
    MPI_Send(data + 1, 1, MPI_INT, 0, 0, freed);
    MPI_Comm_free(&freed);
    MPI_Comm_dup(MPI_COMM_SELF, &successor);
    CHECK_CLASS(MPI_Wait(&request, MPI_STATUS_IGNORE), MPI_ERR_TRUNCATE);
    CHECK_EQ(blamed, MPI_COMM_NULL);
}

static void check_unreceived_message(void) {
    MPI_Comm comm;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Send(NULL, 0, MPI_INT, next(), 1, comm);
    MPI_Probe(previous(), 1, comm, MPI_STATUS_IGNORE);
    CHECK_CLASS(MPI_Comm_free(&comm), MPI_ERR_OTHER);
    CHECK_EQ(comm, MPI_COMM_NULL);

    // A persistent receive can still take it.
    int got = -1;
    MPI_Comm_dup(WORLD, &comm);
    MPI_Recv_init(&got, 1, MPI_INT, previous(), 1, comm, &request);
    MPI_Send(&rank, 1, MPI_INT, next(), 1, comm);
    MPI_Probe(previous(), 1, comm, MPI_STATUS_IGNORE);
    CHECK_EQ(MPI_Comm_free(&comm), MPI_SUCCESS);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    CHECK_EQ(got, previous());
}

int main(int argc, char **argv) {
    MPI_Info env;
    MPI_Info_create_env(3, (char *[]){"solver", "-n", "4"}, &env);
    CHECK_TEXT(value_of(env, "command"), "solver");
    CHECK_TEXT(value_of(env, "argv"), "-n 4");
    start();
    char directory[4096];
    CHECK_EQ(atoi(take_value(&env, "maxprocs")), size);
    CHECK_TEXT(value_of(MPI_INFO_ENV, "command"), argv[argc - 1]);
    CHECK_TEXT(value_of(MPI_INFO_ENV, "wdir"), getcwd(directory, sizeof directory));
    CHECK_TEXT(value_of(MPI_INFO_ENV, "thread_level"), "MPI_THREAD_SINGLE");

    MPI_Comm early, parent = WORLD, world = WORLD;
    MPI_Comm_dup(WORLD, &early);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_get_parent(&parent);
    CHECK_EQ(parent, MPI_COMM_NULL);
    CHECK_CLASS(MPI_Comm_disconnect(&world), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Info_create_env(-1, argv, &env), MPI_ERR_ARG);
    check_hints();
    check_idup();
    check_split_type();
    check_whose_handler(early);
    check_unreceived_message();
    return finish();
}
