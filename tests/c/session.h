// What the tests of sessions and info objects share.
#include "check.h"

static inline MPI_Info info_with(const char *key, const char *value) {
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, key, value);
    return info;
}

// The text is good until the next call.
static inline const char *value_of(MPI_Info info, const char *key) {
    static char value[MPI_MAX_INFO_VAL + 1];
    int length = sizeof value, found;
    MPI_Info_get_string(info, key, &length, value, &found);
    return found ? value : "(missing)";
}

static inline const char *take_value(MPI_Info *info, const char *key) {
    const char *value = value_of(*info, key);
    MPI_Info_free(info);
    return value;
}

static inline MPI_Session open_session(const char *thread_level) {
    MPI_Session session = MPI_SESSION_NULL;
    MPI_Info info = thread_level ? info_with("thread_level", thread_level) : MPI_INFO_NULL;
    MPI_Session_init(info, MPI_ERRORS_RETURN, &session);
    if (thread_level)
        MPI_Info_free(&info);
    return session;
}

static inline MPI_Comm comm_of(MPI_Session session, const char *pset, const char *tag) {
    MPI_Group group;
    MPI_Comm comm = MPI_COMM_NULL;
    MPI_Group_from_session_pset(session, pset, &group);
    MPI_Comm_create_from_group(group, tag, MPI_INFO_NULL, MPI_ERRORS_RETURN, &comm);
    MPI_Group_free(&group);
    return comm;
}

static inline int sum_over(MPI_Comm comm, int value) {
    int sum = -1;
    MPI_Allreduce(&value, &sum, 1, MPI_INT, MPI_SUM, comm);
    return sum;
}

// Counts the members of a process set, in a session of its own.
static inline int use_session(const char *pset, const char *tag, const char *thread_level) {
    MPI_Session session = open_session(thread_level);
    MPI_Comm comm = comm_of(session, pset, tag);
    int members = sum_over(comm, 1);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    return members;
}

// Sets rank and size without MPI_Init.
static inline void find_place(void) {
    MPI_Session session = open_session("MPI_THREAD_SINGLE");
    MPI_Group world;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &world);
    MPI_Group_rank(world, &rank);
    MPI_Group_size(world, &size);
    MPI_Group_free(&world);
    MPI_Session_finalize(&session);
}
