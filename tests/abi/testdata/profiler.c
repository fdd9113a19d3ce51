// Counts calls that standard.c makes, and those that translating them might add.
#include <mpi.h>
#include <stdio.h>

static int alltoallw, size, envelope, waitall;

int MPI_Alltoallw(const void *out, const int out_counts[], const int out_at[], const MPI_Datatype out_types[], void *in,
                  const int in_counts[], const int in_at[], const MPI_Datatype in_types[], MPI_Comm comm) {
    alltoallw++;
    return PMPI_Alltoallw(out, out_counts, out_at, out_types, in, in_counts, in_at, in_types, comm);
}

int MPI_Comm_size(MPI_Comm comm, int *n) {
    size++;
    return PMPI_Comm_size(comm, n);
}

int MPI_Type_get_envelope_c(MPI_Datatype type, MPI_Count *integers, MPI_Count *addresses, MPI_Count *counts,
                            MPI_Count *types, int *combiner) {
    envelope++;
    return PMPI_Type_get_envelope_c(type, integers, addresses, counts, types, combiner);
}

int MPI_Waitall(int count, MPI_Request requests[], MPI_Status *statuses) {
    waitall++;
    return PMPI_Waitall(count, requests, statuses);
}

int MPI_Finalize(void) {
    printf("alltoallw %d, size %d, envelope %d, waitall %d\n", alltoallw, size, envelope, waitall);
    return PMPI_Finalize();
}
