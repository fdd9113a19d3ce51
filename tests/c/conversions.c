// Handles and statuses on their way to and from other languages.
// ranks: 1
// build: -DLARGE_COUNT
// peers: no
#include "check.h"

#ifdef MPI_ABI
#define ROUND_TRIP(kind, handle) CHECK(MPI_##kind##_fromint(MPI_##kind##_toint(handle)) == handle)
#else
// A handle is its own integer in this ABI. The parentheses reach the
// functions, where mpi.h has macros of the same names.
#define ROUND_TRIP(kind, handle)                                              \
    do {                                                                      \
        CHECK_EQ((MPI_##kind##_c2f)(handle), (long)(handle));                 \
        CHECK((MPI_##kind##_f2c)((MPI_##kind##_c2f)(handle)) == handle);      \
        CHECK((MPI_##kind##_fromint)((MPI_##kind##_toint)(handle)) == handle); \
    } while (0)
#endif

static void handles(void) {
    MPI_Comm comm;
    MPI_Comm_dup(WORLD, &comm);
    ROUND_TRIP(Comm, comm);
    MPI_Comm_free(&comm);
    ROUND_TRIP(Errhandler, MPI_ERRORS_RETURN);
    ROUND_TRIP(File, MPI_FILE_NULL);
    ROUND_TRIP(Group, MPI_GROUP_EMPTY);
    ROUND_TRIP(Info, MPI_INFO_ENV);
    ROUND_TRIP(Message, MPI_MESSAGE_NO_PROC);
    ROUND_TRIP(Op, MPI_SUM);
    ROUND_TRIP(Request, MPI_REQUEST_NULL);
    ROUND_TRIP(Session, MPI_SESSION_NULL);
    ROUND_TRIP(Type, MPI_DOUBLE_INT);
    ROUND_TRIP(Win, MPI_WIN_NULL);
}

static void statuses(void) {
    MPI_Status status = {.MPI_SOURCE = 3, .MPI_TAG = 4, .MPI_ERROR = 5};
    LC(MPI_Status_set_elements)(&status, MPI_INT, 6);
    MPI_Status_set_cancelled(&status, 1);
    CHECK_EQ(count_in(&status, MPI_SHORT), 12);
    MPI_Status_set_elements_x(&status, MPI_BYTE, 1LL << 33);
    CHECK_EQ(count_in(&status, MPI_DOUBLE), 1 << 30);

#ifndef MPI_ABI
    MPI_Status back[2] = {0};
    MPI_Fint integers[2][MPI_F_STATUS_SIZE] = {0};
    MPI_F08_status records[2] = {0};
    int cancelled = 0;
    MPI_Status_c2f(&status, integers[0]);
    CHECK(integers[0][MPI_F_SOURCE] == 3 && integers[0][MPI_F_TAG] == 4 && integers[0][MPI_F_ERROR] == 5);
    MPI_Status_f2f08(integers[0], &records[0]);
    CHECK_EQ(records[0].MPI_TAG, 4);
    MPI_Status_f082c(&records[0], &back[0]);
    MPI_Status_c2f08(&back[0], &records[1]);
    MPI_Status_f082f(&records[1], integers[1]);
    MPI_Status_f2c(integers[1], &back[1]);
    MPI_Test_cancelled(&back[1], &cancelled);
    CHECK(cancelled && back[1].MPI_SOURCE == 3);
    CHECK_EQ(count_in(&back[1], MPI_DOUBLE), 1 << 30);
#endif
}

static void check_kind(MPI_Datatype type, int want_combiner, int want_bytes) {
    int bytes, ints, addresses, types, combiner;
    MPI_Type_size(type, &bytes);
    CHECK_EQ(bytes, want_bytes);
    MPI_Type_get_envelope(type, &ints, &addresses, &types, &combiner);
    CHECK_EQ(combiner, want_combiner);
}

static void fortran_kinds(void) {
    MPI_Datatype type;
    MPI_Type_create_f90_integer(4, &type);
    check_kind(type, MPI_COMBINER_F90_INTEGER, 2);
    MPI_Type_create_f90_complex(6, MPI_UNDEFINED, &type);
    check_kind(type, MPI_COMBINER_F90_COMPLEX, 8);
    MPI_Type_create_f90_real(15, 300, &type);
    check_kind(type, MPI_COMBINER_F90_REAL, 8);
    double sum = 1.5;
    MPI_Reduce_local(&(double){2}, &sum, 1, type, MPI_SUM);
    CHECK(sum == 3.5);
}

int main(void) {
    int major, minor;
    start();
    MPI_Abi_get_version(&major, &minor);
#ifdef MPI_ABI
    CHECK(major == 1 && minor == 0);
#else
    CHECK(major == -1 && minor == -1);
#endif
    handles();
    statuses();
    fortran_kinds();
    return finish();
}
