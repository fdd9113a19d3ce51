/* The C half of f08_interfaces.f90: a profiler, and the other end of what crosses between the languages. */
#include <mpi.h>

static int calls;

void start_counting(void)
{
    calls = 0;
}

int counted(void)
{
    return calls;
}

int MPI_Sendrecv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, int dest, int sendtag, void *recvbuf,
                 int recvcount, MPI_Datatype recvtype, int source, int recvtag, MPI_Comm comm, MPI_Status *status)
{
    calls += status == MPI_STATUS_IGNORE;
    return PMPI_Sendrecv(sendbuf, sendcount, sendtype, dest, sendtag, recvbuf, recvcount, recvtype, source, recvtag, comm, status);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    calls += 10;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int MPI_Type_commit(MPI_Datatype *datatype)
{
    calls += 100;
    return PMPI_Type_commit(datatype);
}

int MPI_Type_free(MPI_Datatype *datatype)
{
    calls += 100;
    return PMPI_Type_free(datatype);
}

int is_ignored(MPI_F08_status *status, MPI_F08_status *statuses)
{
    return status == MPI_F08_STATUS_IGNORE && statuses == MPI_F08_STATUSES_IGNORE;
}

int source_in_c(MPI_F08_status *status)
{
    MPI_Status converted;
    MPI_Status_f082c(status, &converted);
    return converted.MPI_SOURCE;
}

/* Returns the value that Fortran has set, and sets another. */
MPI_Aint swap_attribute(MPI_Fint *comm, int *keyval)
{
    MPI_Aint *value;
    int found;
    MPI_Comm_get_attr(MPI_Comm_f2c(*comm), *keyval, &value, &found);
    MPI_Aint old = found ? *value : -1;
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *keyval, (void *)77);
    return old;
}
