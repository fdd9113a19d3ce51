/* The C half of mixed.f90. */
#include <mpi.h>
#include <stddef.h>

static int profiled_calls;

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op, MPI_Comm comm)
{
    profiled_calls += sendbuf == MPI_IN_PLACE ? 1 : 100;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

int c_profiled_calls_(void) { return profiled_calls; }

void c_init_(void) { MPI_Init(NULL, NULL); }

int c_knows_sentinels_(MPI_Fint *status, MPI_Fint *statuses)
{
    return status == MPI_F_STATUS_IGNORE && statuses == MPI_F_STATUSES_IGNORE;
}

void c_read_status_(MPI_Fint *fortran_status, MPI_Fint envelope[3])
{
    MPI_Status status;
    MPI_Status_f2c(fortran_status, &status);
    envelope[0] = status.MPI_SOURCE;
    envelope[1] = status.MPI_TAG;
    MPI_Get_count(&status, MPI_INTEGER, &envelope[2]);
}

static void *attribute(MPI_Fint comm, int keyval)
{
    void *value = NULL;
    int found = 0;
    MPI_Comm_get_attr(MPI_Comm_f2c(comm), keyval, &value, &found);
    if (!found)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return value;
}

int c_read_int_(MPI_Fint *comm, MPI_Fint *keyval) { return *(int *)attribute(*comm, *keyval); }

MPI_Aint c_read_address_(MPI_Fint *comm, MPI_Fint *keyval) { return *(MPI_Aint *)attribute(*comm, *keyval); }

void c_store_pointer_(MPI_Fint *comm, MPI_Fint *keyval, void *pointer)
{
    MPI_Comm_set_attr(MPI_Comm_f2c(*comm), *keyval, pointer);
}
