// One rank has finalized its session and returned from main, while the other waits for it.
// want: rank 0: MPI_Recv at {recv}; from rank 1
// want: rank 1: exit, after its last session
// want: hint: rank 1 is through with MPI
#include "job.h"

int main(void) {
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Group_free(&group);
    MPI_Comm_rank(comm, &rank);
    if (rank == 0)
        MPI_Recv(&word, 1, MPI_INT, 1, 0, comm, IGNORE); // {recv}
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    return 0;
}
