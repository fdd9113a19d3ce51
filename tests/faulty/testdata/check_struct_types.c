// A struct is received with its fields swapped, through wildcards. A shorter message and bytes pass.
// mpiexec: --check
// code: 1
// want: types differ; 1 x {MPI_INT, MPI_FLOAT}; {send}; 1 x {MPI_FLOAT, MPI_INT}; {receive}
// never: {shorter}
// never: {bytes}
#include <mpi.h>
#include <stddef.h>

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int data[2] = {0}, lengths[] = {1, 1};
    MPI_Aint displs[] = {0, sizeof(int)};
    MPI_Datatype fields[] = {MPI_INT, MPI_FLOAT, MPI_INT}, record;
    MPI_Type_create_struct(2, lengths, displs, fields + rank, &record);
    MPI_Type_commit(&record);
    if (rank == 0) {
        MPI_Send(data, 1, MPI_FLOAT, 1, 0, MPI_COMM_WORLD); // {shorter}
        MPI_Send(data, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);  // {bytes}
        MPI_Send(data, 1, record, 1, 0, MPI_COMM_WORLD);    // {send}
    } else {
        for (int i = 0; i < 3; i++)
            MPI_Recv(data, 1, record, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); // {receive}
    }
    MPI_Finalize();
    return 0;
}
