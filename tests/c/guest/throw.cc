// An error handler throws through the MPI call, which then works again.
#include <mpi.h>

#include <cstdio>

static void throw_code(MPI_Comm *, int *code, ...) { throw *code; }

int main() {
    MPI_Errhandler handler;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_create_errhandler(throw_code, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    int caught = 0;
    for (int i = 0; i < 10; i++)
        try {
            MPI_Send(nullptr, 0, MPI_INT, 0, -5, MPI_COMM_WORLD);
        } catch (int code) {
            int error_class = 0;
            MPI_Error_class(code, &error_class);
            caught += error_class == MPI_ERR_TAG;
        }
    if (caught != 10 || MPI_Finalize() != MPI_SUCCESS)
        return 1;
    std::puts("passed 2 checks");
}
