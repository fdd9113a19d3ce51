// Under the default handler an error ends the job, saying where and why. The
// last rank makes the mistake while the others wait for it.
// ranks: 3
// passes: no
// fails: rank: MPI_Send; dest; 77; rank 2
// fails: tag: MPI_Recv; tag; -55; rank 2
// fails: count: MPI_Bcast; count; -66; rank 2
// fails: handle: MPI_Barrier; comm; 1234; rank 2
// fails: datatype: MPI_Allgather; recvtype is 0x4321; rank 2
// fails: pointer: MPI_Comm_size; size; NULL; rank 2
// fails: truncation: MPI_Sendrecv; MPI_ERR_TRUNCATE; rank 2
// fails: unsupported: MPIX_Threadcomm_start; MPI_ERR_UNSUPPORTED_OPERATION; rank 2
// fails: early: MPI_Barrier; MPI_Init
// fails: late: MPI_Barrier; MPI_Finalize
// coverage: no
// peers: no
#include "check.h"

static const char *mistake;

static int is(const char *name) { return strcmp(mistake, name) == 0; }

int main(int argc, char **argv) {
    int data[3] = {0};
    mistake = argc > 1 ? argv[1] : "";
    if (is("early")) MPI_Barrier(WORLD);
    start();
    if (rank == size - 1) {
        if (is("rank")) MPI_Send(data, 1, MPI_INT, 77, 0, WORLD);
        if (is("tag")) MPI_Recv(data, 1, MPI_INT, 0, -55, WORLD, MPI_STATUS_IGNORE);
        if (is("count")) MPI_Bcast(data, -66, MPI_INT, 0, WORLD);
        if (is("handle")) MPI_Barrier((MPI_Comm)0x1234);
        if (is("datatype")) MPI_Allgather(MPI_IN_PLACE, 0, (MPI_Datatype)0x1234, data, 1, (MPI_Datatype)0x4321, WORLD);
        if (is("pointer")) MPI_Comm_size(WORLD, NULL);
        if (is("truncation")) MPI_Sendrecv(data, 2, MPI_INT, rank, 0, data + 2, 1, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
#ifndef MPI_ABI
        if (is("unsupported")) MPIX_Threadcomm_start(WORLD);
#endif
    }
    MPI_Barrier(WORLD);
    MPI_Finalize();
    if (is("late")) MPI_Barrier(WORLD);
    return 0;
}
