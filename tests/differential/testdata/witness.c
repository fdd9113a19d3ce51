// On two ranks, prints for each kind of call whether it ever ended without entering Go.
#include <mpi.h>
#include <stdio.h>

#include "crossing.h"

#define WORLD MPI_COMM_WORLD

enum { ROUNDS = 20, KEPT = 4096, IN_PARTS = 5000 };

static int peer, one = 1, got, fetched, pair[2], pair_got[2];
static char out[2 * IN_PARTS], in[2 * IN_PARTS];
static MPI_Request requests[2];
static MPI_Status status;
static MPI_Win window;
static void *block;

static void send(void) { MPI_Send(&one, 1, MPI_INT, peer, 0, WORLD); }
static void isend(void) { MPI_Isend(&one, 1, MPI_INT, peer, 0, WORLD, &requests[0]); }
static void test(void) { MPI_Test(&requests[0], &got, MPI_STATUS_IGNORE); }
static void barrier(void) { MPI_Barrier(WORLD); }
static void recv(void) { MPI_Recv(&got, 1, MPI_INT, peer, 0, WORLD, &status); }
static void irecv(void) { MPI_Irecv(&got, 1, MPI_INT, peer, 0, WORLD, &requests[1]); }
static void waitall(void) { MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); }
static void sendrecv(void) { MPI_Sendrecv(&one, 1, MPI_INT, peer, 0, &got, 1, MPI_INT, peer, 0, WORLD, &status); }
static void get_count(void) { MPI_Get_count(&status, MPI_INT, &got); }
static void allreduce(void) { MPI_Allreduce(&one, &got, 1, MPI_INT, MPI_SUM, WORLD); }
static void alltoall(void) { MPI_Alltoall(pair, 1, MPI_INT, pair_got, 1, MPI_INT, WORLD); }
static void allgather(void) { MPI_Allgather(&one, 1, MPI_INT, pair_got, 1, MPI_INT, WORLD); }
static void long_allreduce(void) { MPI_Allreduce(out, in, 4096 / sizeof(int), MPI_INT, MPI_SUM, WORLD); }
static void in_parts(void) { MPI_Sendrecv(out, IN_PARTS, MPI_BYTE, peer, 1, in, IN_PARTS, MPI_BYTE, peer, 1, WORLD, &status); }
static void long_alltoall(void) { MPI_Alltoall(out, IN_PARTS, MPI_BYTE, in, IN_PARTS, MPI_BYTE, WORLD); }
static void alloc_mem(void) { MPI_Alloc_mem(8, MPI_INFO_NULL, &block); }
static void free_mem(void) { MPI_Free_mem(block); }
static void put(void) { MPI_Put(&one, 1, MPI_INT, peer, 0, 1, MPI_INT, window); }
static void get(void) { MPI_Get(&got, 1, MPI_INT, peer, 1, 1, MPI_INT, window); }
static void accumulate(void) { MPI_Accumulate(&one, 1, MPI_INT, peer, 2, 1, MPI_INT, MPI_SUM, window); }
static void fetch_and_op(void) { MPI_Fetch_and_op(&one, &fetched, MPI_INT, peer, 2, MPI_SUM, window); }
static void flush(void) { MPI_Win_flush(peer, window); }

// In these two, rank 1 plays both parts and need not wait if it comes late.
static void bcast(void) {
    MPI_Bcast(&got, 1, MPI_INT, 0, WORLD);
    MPI_Bcast(&got, 1, MPI_INT, 1, WORLD);
}

static void reduce(void) {
    MPI_Reduce(&one, &got, 1, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Reduce(&one, &got, 1, MPI_INT, MPI_SUM, 0, WORLD);
}

static void unexpected(void) {
    MPI_Send(out, KEPT, MPI_BYTE, peer, 2, WORLD);
    MPI_Sendrecv(&one, 1, MPI_INT, peer, 3, &got, 1, MPI_INT, peer, 3, WORLD, &status);
    MPI_Recv(in, KEPT, MPI_BYTE, peer, 2, WORLD, &status);
}

#define CALL(name) {#name, name}
static const struct {
    const char *name;
    void (*make)(void);
} calls[] = {
    CALL(send),       CALL(isend),     CALL(test),      CALL(barrier), CALL(recv),   CALL(irecv),          CALL(waitall),
    CALL(sendrecv),   CALL(get_count), CALL(allreduce), CALL(put),     CALL(get),    CALL(accumulate),     CALL(fetch_and_op),
    CALL(flush),      CALL(alltoall),  CALL(allgather), CALL(bcast),   CALL(reduce), CALL(long_allreduce), CALL(in_parts),
    CALL(unexpected), CALL(alloc_mem), CALL(free_mem),  CALL(long_alltoall),
};
enum { CALLS = sizeof calls / sizeof calls[0] };

// Of two ranks that wait for each other, the later one need not wait, however busy the machine is.
int main(int argc, char **argv) {
    (void)argv;
    int provided, rank, *base, stayed[CALLS] = {0};
    MPI_Init_thread(NULL, NULL, argc > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    peer = 1 - rank;
    MPI_Win_allocate(3 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < CALLS; i++) {
            if (rank == round % 2)
                usleep(200);
            stayed[i] |= !enters_go(calls[i].make);
        }
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    MPI_Allreduce(MPI_IN_PLACE, stayed, CALLS, MPI_INT, MPI_LOR, WORLD);
    for (int i = 0; i < CALLS && rank == 0; i++)
        printf("%s: %s\n", calls[i].name, stayed[i] ? "lane" : "Go");
    return MPI_Finalize();
}
