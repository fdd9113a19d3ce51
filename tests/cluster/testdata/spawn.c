// The last rank spawns two children, on the hosts that the argument lists, if any. Each prints its host.
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv) {
    MPI_Comm other;
    int size, length;
    MPI_Init(&argc, &argv);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        MPI_Info info;
        MPI_Info_create(&info);
        if (argc > 1)
            MPI_Info_set(info, "host", argv[1]);
        MPI_Comm_spawn(argv[0], MPI_ARGV_NULL, 2, info, size - 1, MPI_COMM_WORLD, &other, MPI_ERRCODES_IGNORE);
        MPI_Info_free(&info);
    } else {
        char host[MPI_MAX_PROCESSOR_NAME];
        MPI_Get_processor_name(host, &length);
        puts(host);
    }
    MPI_Barrier(other);
    MPI_Comm_disconnect(&other);
    return MPI_Finalize();
}
