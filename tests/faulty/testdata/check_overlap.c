// Two columns of a matrix may be received at once, but a row crosses both.
// mpiexec: --check
// code: 1
// want: receives overlap; {row}; {first}
// never: {second}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int matrix[4][4] = {{0}};
    MPI_Datatype column;
    MPI_Request requests[2];
    MPI_Type_vector(4, 1, 4, MPI_INT, &column);
    MPI_Type_commit(&column);
    if (rank == 0) {
        MPI_Irecv(&matrix[0][0], 1, column, 1, 0, MPI_COMM_WORLD, &requests[0]);  // {first}
        MPI_Irecv(&matrix[0][1], 1, column, 1, 1, MPI_COMM_WORLD, &requests[1]);  // {second}
        MPI_Recv(matrix[2], 4, MPI_INT, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // {row}
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else {
        for (int tag = 0; tag < 3; tag++)
            MPI_Send(matrix, 4, MPI_INT, 0, tag, MPI_COMM_WORLD);
    }
    MPI_Finalize();
    return 0;
}
