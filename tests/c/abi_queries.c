// What the MPI_Abi_ calls say of the C and Fortran types.
// ranks: 1
#include "check.h"

static const char *value_of(MPI_Info info, const char *key) {
    static char value[16];
    int room = sizeof value, found;
    MPI_Info_get_string(info, key, &room, value, &found);
    return found ? value : "absent";
}

int main(void) {
    MPI_Info info;
    MPI_Abi_get_info(&info);
    CHECK_EQ(atoi(value_of(info, "mpi_aint_size")), sizeof(MPI_Aint));
    CHECK_EQ(atoi(value_of(info, "mpi_count_size")), sizeof(MPI_Count));
    CHECK_EQ(atoi(value_of(info, "mpi_offset_size")), sizeof(MPI_Offset));
    MPI_Info_free(&info);

    start();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Abi_get_fortran_info(&info);
    CHECK_TEXT(value_of(info, "mpi_double_precision_size"), "8");
    CHECK_TEXT(value_of(info, "mpi_integer16_supported"), "true");
    CHECK_CLASS(MPI_Abi_set_fortran_info(info), MPI_ERR_ABI);
    MPI_Info_free(&info);

    int yes = 7, no = 7, is_set = 0;
    MPI_Abi_get_fortran_booleans(sizeof yes, &yes, &no, &is_set);
    CHECK(yes == 1 && no == 0 && is_set);
    CHECK_CLASS(MPI_Abi_get_fortran_booleans(2, &yes, &no, &is_set), MPI_ERR_ABI);
    CHECK_CLASS(MPI_Abi_set_fortran_booleans(sizeof yes, &yes, &no), MPI_ERR_ABI);
    return finish();
}
