// For two ranks. Each call in this text runs once and in order, which is what a profiler must see.
#include <mpi.h>

int main(int argc, char **argv) {
    int rank, size, got, sum, *memory, ones[2] = {1, 1}, places[2] = {0, 1}, both[2];
    MPI_Comm comm;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Status status;
    MPI_Win window;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &comm);
    MPI_Comm_size(comm, &size);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    MPI_Send(&rank, 1, MPI_INT, size, 0, comm); // fails, after the fast lane has declined it
    MPI_Irecv(&got, 1, MPI_INT, 1 - rank, 0, comm, &request);
    MPI_Send_c(&rank, 1, MPI_INT, 1 - rank, 0, comm);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, MPI_INT, &got);
    MPI_Sendrecv(&rank, 1, MPI_INT, 1 - rank, 0, &got, 1, MPI_INT, 1 - rank, 0, comm, &status);
    MPI_Barrier(comm);
    MPI_Allreduce(&got, &sum, 1, MPI_INT, MPI_SUM, comm);
    MPI_Type_contiguous(1, MPI_INT, &type);
    MPI_Type_commit(&type);
    MPI_Allgatherv(&rank, 1, type, both, ones, places, type, comm);
    MPI_Type_free(&type);
    MPI_Win_allocate(sizeof *memory, 1, MPI_INFO_NULL, comm, &memory, &window);
    MPI_Win_fence(0, window);
    MPI_Put(&rank, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(comm, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, &status);
    MPI_File_close(&file);
    MPI_Pcontrol(1);
    MPI_Comm_free(&comm);
    MPI_Finalize();
    return sum != 1 || both[1] != 1;
}
