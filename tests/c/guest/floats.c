// Reductions follow the program's floating-point state; nothing else touches it.
#include "guest.h"

#include <fenv.h>
#include <float.h>
#include <math.h>
#include <setjmp.h>

static double reduce_sum(double a, double b) {
    MPI_Reduce_local(&a, &b, 1, MPI_DOUBLE, MPI_SUM);
    return b;
}

static void rounding(void) {
    fesetround(FE_UPWARD);
    start();
    churn(100);
    CHECK_EQ(fegetround(), FE_UPWARD);
    CHECK(reduce_sum(1, 0x1p-80) == 1 + DBL_EPSILON);
    fesetround(FE_TONEAREST);
    CHECK(reduce_sum(1, 0x1p-80) == 1);
}

// Many arm64 processors cannot trap.
static int enable_traps(int traps) { return feenableexcept(traps) != -1; }

// The collector's arithmetic is inexact all the time.
static void bookkeeping_never_traps(void) {
    enable_traps(FE_ALL_EXCEPT);
    int traps = fegetexcept();
    start();
    churn(200);
    CHECK(reduce_sum(1, 2) == 3);
    CHECK_EQ(fegetexcept(), traps);
    CHECK_EQ(fetestexcept(FE_ALL_EXCEPT), 0);
}

static void expect_overflow(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    CHECK_EQ(info->si_code, FPE_FLTOVF);
    exit(finish());
}

static void overflow_traps(void) {
    start();
    CHECK(isinf(reduce_sum(DBL_MAX, DBL_MAX)));
    CHECK(fetestexcept(FE_OVERFLOW));
    feclearexcept(FE_ALL_EXCEPT);
    sigaction(SIGFPE, &(struct sigaction){.sa_sigaction = expect_overflow, .sa_flags = SA_SIGINFO}, NULL);
    if (enable_traps(FE_OVERFLOW)) {
        reduce_sum(DBL_MAX, DBL_MAX);
        CHECK(!"the reduction has trapped");
    }
}

static sigjmp_buf recovery;

static void recover(int number) { siglongjmp(recovery, number); }

// The trap comes as the call returns, also where the fast lane would do the sum.
static void allreduce_traps_on_return(void) {
    static double large = DBL_MAX, sum;
    start();
    signal(SIGFPE, recover);
    for (int warm = 0; warm < 2000; warm++)
        MPI_Allreduce(&large, &sum, 1, MPI_DOUBLE, MPI_MAX, WORLD);
    for (volatile int round = 0; round < 20; round++) {
        feclearexcept(FE_ALL_EXCEPT);
        if (sigsetjmp(recovery, 1) == 0) {
            if (!enable_traps(FE_OVERFLOW)) return;
            MPI_Allreduce(&large, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD);
        }
        fedisableexcept(FE_ALL_EXCEPT);
        CHECK(isinf(sum));
        CHECK_EQ(MPI_Allreduce(&large, &sum, 1, MPI_DOUBLE, MPI_MAX, WORLD), MPI_SUCCESS);
    }
}

static void note_traps(void *in, void *inout, int *count, MPI_Datatype *type) {
    (void)in, (void)count, (void)type;
    *(int *)inout = fegetexcept();
}

static void callbacks_keep_traps(void) {
    MPI_Op op;
    int in = 0, seen = -1;
    start();
    enable_traps(FE_INVALID | FE_DIVBYZERO);
    MPI_Op_create(note_traps, 1, &op);
    MPI_Reduce_local(&in, &seen, 1, MPI_INT, op);
    CHECK_EQ(seen, fegetexcept());
}

MAIN(SCENARIO(rounding), SCENARIO(bookkeeping_never_traps), SCENARIO(overflow_traps), SCENARIO(callbacks_keep_traps),
     SCENARIO(allreduce_traps_on_return))
