// A PMPI tool sees each call of the program once, and none of the library's own.
// ranks: 1 3
#include "check.h"

#define COUNTED(name, parameters, arguments) \
    static int name##_calls;                 \
    int MPI_##name parameters {              \
        name##_calls++;                      \
        return PMPI_##name arguments;        \
    }

COUNTED(Send, (const void *b, int n, MPI_Datatype t, int r, int tag, MPI_Comm c), (b, n, t, r, tag, c))
COUNTED(Isend, (const void *b, int n, MPI_Datatype t, int r, int tag, MPI_Comm c, MPI_Request *q), (b, n, t, r, tag, c, q))
COUNTED(Recv, (void *b, int n, MPI_Datatype t, int r, int tag, MPI_Comm c, MPI_Status *s), (b, n, t, r, tag, c, s))
COUNTED(Irecv, (void *b, int n, MPI_Datatype t, int r, int tag, MPI_Comm c, MPI_Request *q), (b, n, t, r, tag, c, q))
COUNTED(Wait, (MPI_Request *q, MPI_Status *s), (q, s))
COUNTED(Allreduce, (const void *a, void *b, int n, MPI_Datatype t, MPI_Op o, MPI_Comm c), (a, b, n, t, o, c))
COUNTED(Barrier, (MPI_Comm c), (c))
COUNTED(Init_thread, (int *argc, char ***argv, int required, int *provided), (argc, argv, required, provided))
COUNTED(Finalize, (void), ())

int main(void) {
    MPI_Request request;
    MPI_Comm comm;
    int got = -1, sum = -1;
    start();
    MPI_Comm_split(WORLD, 0, 0, &comm);
    MPI_Irecv(&got, 1, MPI_INT, previous(), 0, comm, &request);
    MPI_Send(&rank, 1, MPI_INT, next(), 0, comm);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, comm);
    CHECK_EQ(sum, size * (size - 1) / 2);
    MPI_Sendrecv_replace(&got, 1, MPI_INT, previous(), 0, next(), 0, comm, MPI_STATUS_IGNORE);
    CHECK_EQ(got, rank);
    MPI_Send_c(&rank, 1, MPI_INT, MPI_PROC_NULL, 0, comm);
    PMPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Finalize();

    const int once[] = {Send_calls, Irecv_calls, Wait_calls, Allreduce_calls, Finalize_calls};
    const int never[] = {Isend_calls, Recv_calls, Barrier_calls, Init_thread_calls};
    CHECK_LIST(once, 1, 1, 1, 1, 1);
    CHECK_LIST(never, 0, 0, 0, 0);
    return finish();
}
