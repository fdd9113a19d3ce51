// The program's code may call MPI again, or never return. Addresses that are
// not pointers, and a profiling wrapper, get through too.
#include "guest.h"

#include <setjmp.h>

static jmp_buf escape;
static int barriers;

int MPI_Barrier(MPI_Comm comm) {
    barriers++;
    return PMPI_Barrier(comm);
}

static void jump_from_handler(MPI_Comm *comm, int *code, ...) {
    CHECK_EQ(MPI_Barrier(*comm), MPI_SUCCESS);
    CHECK_EQ(class_of(*code), MPI_ERR_RANK);
    longjmp(escape, 1);
}

static void error_handler_jumps(void) {
    MPI_Errhandler handler;
    start();
    MPI_Comm_create_errhandler(jump_from_handler, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    for (volatile int i = 0; i < 100; i++)
        if (setjmp(escape) == 0) {
            MPI_Send(NULL, 0, MPI_INT, size, 0, WORLD);
            CHECK(!"the handler has jumped");
        }
    churn(100);
    CHECK_EQ(barriers, 100);
}

static void add_or_jump(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)count, (void)type;
    churn(1);
    if (*(int *)in < 0)
        longjmp(escape, 1);
    *(int *)inout += *(int *)in;
}

static void operation_jumps(void) {
    static int sum;
    MPI_Op op;
    start();
    MPI_Op_create(add_or_jump, 1, &op);
    for (volatile int i = 0; i < 100; i++)
        if (setjmp(escape) == 0)
            CHECK_EQ(MPI_Reduce_local(&(int){i % 2 ? -1 : 2}, &sum, 1, MPI_INT, op), MPI_SUCCESS);
    CHECK_EQ(sum, 100);
    CHECK_EQ(MPI_Barrier(WORLD), MPI_SUCCESS);
}

// The collector runs during calls that were given addresses such as 1 and -1.
static void sentinels(void) {
    MPI_Op op;
    start();
    MPI_Op_create(add_or_jump, 1, &op);
    for (int i = 0; i < 100; i++) {
        int value = 1;
        MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT, op, WORLD);
        MPI_Sendrecv_replace(&value, 1, MPI_INT, next(), 0, previous(), 0, WORLD, MPI_STATUS_IGNORE);
        CHECK_EQ(value, size);
    }
}

MAIN(SCENARIO(error_handler_jumps), SCENARIO(operation_jumps), SCENARIO(sentinels))
