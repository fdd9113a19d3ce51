// Sessions without MPI_Init: process sets, communicators from groups, error
// handlers, and any number of sessions on each rank.
// ranks: 1 2 5
// mpiexec: unfinalized 1: exited without calling MPI_Finalize
// mpiexec: error-exit 7: exited with code 7
// fails: world: MPI_Barrier; MPI_Comm_create_from_group
// fails: too-late: MPI_Type_contiguous; after the last MPI_Session_finalize
// fails: fatal: MPI_Group_from_session_pset; mpi://nowhere
#include "session.h"

static void check_psets_and_info(void) {
    MPI_Session session = open_session(NULL);
    int count, length = 0;
    char name[MPI_MAX_PSET_NAME_LEN];
    MPI_Info info;
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    CHECK_EQ(count, 2);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, NULL);
    CHECK_EQ(length, sizeof "mpi://WORLD");
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, name);
    CHECK_TEXT(name, "mpi://WORLD");
    length = 4;
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 1, &length, name);
    CHECK_TEXT(name, "mpi");
    CHECK_EQ(length, sizeof "mpi://SELF");
    CHECK_CLASS(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 2, &length, name), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, -1, &length, name), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 0, &length, NULL), MPI_ERR_ARG);
    CHECK_CLASS(MPI_Session_get_pset_info(session, "nowhere", &info), MPI_ERR_ARG);
    MPI_Session_get_pset_info(session, "mpi://WORLD", &info);
    CHECK_EQ(atoi(take_value(&info, "mpi_size")), size);
    MPI_Session_get_pset_info(session, "mpi://SELF", &info);
    CHECK_TEXT(take_value(&info, "mpi_size"), "1");
    MPI_Session_get_info(session, &info);
    CHECK_TEXT(take_value(&info, "thread_level"), "MPI_THREAD_MULTIPLE");
    MPI_Session_finalize(&session);
    CHECK_EQ(session, MPI_SESSION_NULL);

    info = info_with("thread_level", "plenty");
    CHECK_CLASS(MPI_Session_init(info, MPI_ERRORS_RETURN, &session), MPI_ERR_ARG);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Info_set(info, "mpi_memory_alloc_kinds", "cuda,mpi:alloc_mem");
    MPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    MPI_Info_free(&info);
    MPI_Session_get_info(session, &info);
    CHECK_TEXT(take_value(&info, "thread_level"), "MPI_THREAD_FUNNELED");
    MPI_Comm comm = comm_of(session, "mpi://WORLD", "kinds"), part;
    MPI_Comm_get_info(comm, &info);
    CHECK_TEXT(take_value(&info, "mpi_memory_alloc_kinds"), "mpi,system,mpi:alloc_mem");
    for (int self = 0; self < 2; self++) {
        info = info_with("mpi_pset_name", self ? "mpi://SELF" : "mpi://WORLD");
        MPI_Comm_split_type(comm, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &part);
        CHECK_EQ(size_of(part), self ? 1 : size);
        MPI_Comm_free(&part);
        MPI_Info_free(&info);
    }
    MPI_Comm_disconnect(&comm);
    MPI_Session_finalize(&session);
}

static int calls, failed_handle, failed_class;

static void note_failure(int handle, int code) { calls++, failed_handle = handle, failed_class = class_of(code); }
static void note(MPI_Session *session, int *code, ...) { note_failure(MPI_Session_toint(*session), *code); }
static void note_comm(MPI_Comm *comm, int *code, ...) { note_failure(MPI_Comm_toint(*comm), *code); }
#ifndef MPI_ABI
static int destroyed;
static void note_x(MPI_Session session, int code, void *state) { note(&session, &code), ++*(int *)state; }
static void destroy(void *state) { destroyed = *(int *)state; }
#endif

static void check_handlers(void) {
    MPI_Errhandler handler, for_comm, got;
    MPI_Session session;
    MPI_Group world, none;
    MPI_Comm comm;
    MPI_Session_create_errhandler(note, &handler);
    CHECK_CLASS(MPI_Session_init(MPI_INFO_NULL, handler, NULL), MPI_ERR_ARG);
    CHECK_LIST(((int[]){calls, failed_handle}), 1, MPI_Session_toint(MPI_SESSION_NULL));
    MPI_Session_init(MPI_INFO_NULL, handler, &session);
    MPI_Session_get_errhandler(session, &got);
    CHECK_EQ(got, handler);
    MPI_Errhandler_free(&got);
    CHECK_EQ(MPI_Session_call_errhandler(session, MPI_ERR_OTHER), MPI_SUCCESS);
    CHECK_LIST(((int[]){calls, failed_handle, failed_class}), 2, MPI_Session_toint(session), MPI_ERR_OTHER);

    // A group's failures go to its session, also by way of a communicator.
    comm = comm_of(session, "mpi://WORLD", "handlers");
    MPI_Comm_group(comm, &world);
    CHECK_CLASS(MPI_Group_incl(world, 1, &size, &none), MPI_ERR_RANK);
    CHECK_LIST(((int[]){calls, failed_handle}), 3, MPI_Session_toint(session));
    CHECK_CLASS(MPI_Comm_set_errhandler(comm, handler), MPI_ERR_ARG);
    MPI_Comm_free(&comm);

    MPI_Comm_create_errhandler(note_comm, &for_comm);
    CHECK_CLASS(MPI_Comm_create_from_group(world, "tag", MPI_INFO_NULL, for_comm, NULL), MPI_ERR_ARG);
    CHECK_LIST(((int[]){calls, failed_handle}), 4, MPI_Comm_toint(MPI_COMM_NULL));
    CHECK_CLASS(MPI_Session_set_errhandler(session, for_comm), MPI_ERR_ARG);
    MPI_Errhandler_free(&for_comm);
    MPI_Errhandler_free(&handler);
    MPI_Group_free(&world);

#ifdef MPI_ABI
    MPI_Session_finalize(&session);
#else
    int state = 41;
    MPIX_Session_create_errhandler_x(note_x, destroy, &state, &handler);
    MPI_Session_set_errhandler(session, handler);
    MPI_Errhandler_free(&handler);
    MPI_Session_call_errhandler(session, MPI_ERR_TAG);
    CHECK_LIST(((int[]){failed_class, destroyed}), MPI_ERR_TAG, 0);
    MPI_Session_finalize(&session);
    CHECK_EQ(destroyed, 42);
#endif
}

static void check_groups(void) {
    MPI_Session session = open_session(NULL);
    MPI_Group world, halves[2];
    MPI_Comm half, inter;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_range_incl(world, 1, (int[][3]){{0, size - 1, 2}}, &halves[0]);
    MPI_Group_difference(world, halves[0], &halves[1]);
    MPI_Group own = halves[rank % 2], other = halves[1 - rank % 2];
    MPI_Comm_create_from_group(own, "one tag for both", MPI_INFO_NULL, MPI_ERRORS_RETURN, &half);
    int members = (size + 1 - rank % 2) / 2, leader = members - 1;
    CHECK_LIST(((int[]){rank_in(half), sum_over(half, 1)}), rank / 2, members);
    MPI_Comm_free(&half);

    MPI_Intercomm_create_from_groups(own, leader, rank / 2 == leader ? other : MPI_GROUP_NULL, size - members - 1, "inter",
                                     MPI_INFO_NULL, MPI_ERRORS_RETURN, &inter);
    if (size == 1) {
        CHECK_EQ(inter, MPI_COMM_NULL);
    } else {
        CHECK_EQ(sum_over(inter, 1), size - members);
        MPI_Comm_disconnect(&inter);
        CHECK_CLASS(MPI_Comm_create_from_group(other, "", MPI_INFO_NULL, MPI_ERRORS_RETURN, &half), MPI_ERR_GROUP);
        CHECK_CLASS(MPI_Intercomm_create_from_groups(own, 0, other, size, "", MPI_INFO_NULL, MPI_ERRORS_RETURN, &inter),
                    MPI_ERR_RANK);
    }
    MPI_Comm_create_from_group(MPI_GROUP_EMPTY, "", MPI_INFO_NULL, MPI_ERRORS_RETURN, &half);
    CHECK_EQ(half, MPI_COMM_NULL);
    char long_tag[MPI_MAX_STRINGTAG_LEN + 2] = "";
    memset(long_tag, 'x', sizeof long_tag - 1);
    CHECK_CLASS(MPI_Comm_create_from_group(own, long_tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &half), MPI_ERR_ARG);
    MPI_Session_finalize(&session);
}

// Once the session is finalized, the buffers of freed requests are the program's again.
static void check_finalize_completes_transfers(void) {
    enum { N = 1 << 20 };
    int *out = allocate(N * sizeof(int)), *in = allocate(N * sizeof(int));
    fill(out, N, rank);
    fill(in, N, -1);
    MPI_Session session = open_session(NULL);
    MPI_Comm comm = comm_of(session, "mpi://WORLD", "owed");
    MPI_Request request;
    MPI_Isend(out, N, MPI_INT, next(), 0, comm, &request);
    MPI_Request_free(&request);
    MPI_Irecv(in, N, MPI_INT, previous(), 0, comm, &request);
    MPI_Request_free(&request);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    fill(out, N, -2);
    CHECK_LIST(((int[]){in[0], in[N / 2], in[N - 1]}), previous(), previous(), previous());
    free(out);
    free(in);
}

static int misbehave(const char *how) {
    MPI_Session session;
    MPI_Group group;
    MPI_Datatype type;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Comm comm = comm_of(session, "mpi://WORLD", "failing");
    if (strcmp(how, "unfinalized") == 0)
        return 0;
    if (strcmp(how, "world") == 0)
        MPI_Barrier(WORLD);
    if (strcmp(how, "fatal") == 0)
        MPI_Group_from_session_pset(session, "mpi://nowhere", &group);
    if (strcmp(how, "error-exit") == 0 && rank_in(comm) > 0)
        MPI_Barrier(comm); // which rank 0 never joins
    MPI_Session_finalize(&session);
    if (strcmp(how, "too-late") == 0)
        MPI_Type_contiguous(2, MPI_INT, &type);
    return 7;
}

int main(int argc, char **argv) {
    if (argc > 1)
        return misbehave(argv[1]);
    find_place();
    for (int i = 0; i < 3 * rank; i++)
        use_session("mpi://SELF", "alone", NULL);
    check_psets_and_info();
    check_handlers();
    check_groups();
    check_finalize_completes_transfers();
    int initialized, finalized;
    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    CHECK(!initialized && !finalized);
    printf("passed %ld checks\n", checks);
    return 0;
}
