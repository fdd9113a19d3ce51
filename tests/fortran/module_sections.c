/* Counts the calls that module_sections.f90 makes, and any that the library might add to describe a section. */
#include <mpi.h>

static int calls;

int profiled_calls(void)
{
    return calls;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype type, int dest, int tag, MPI_Comm comm, MPI_Request *request)
{
    calls++;
    return PMPI_Isend(buf, count, type, dest, tag, comm, request);
}

int MPI_Irecv(void *buf, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm, MPI_Request *request)
{
    calls++;
    return PMPI_Irecv(buf, count, type, source, tag, comm, request);
}

int MPI_Iallreduce(const void *in, void *out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm, MPI_Request *request)
{
    calls++;
    return PMPI_Iallreduce(in, out, count, type, op, comm, request);
}

/* As a profiler in Fortran would have it */
void pmpi_ssend_(void *buf, int *count, int *type, int *dest, int *tag, int *comm, int *ierror);

void mpi_ssend_(void *buf, int *count, int *type, int *dest, int *tag, int *comm, int *ierror)
{
    calls++;
    pmpi_ssend_(buf, count, type, dest, tag, comm, ierror);
}

int MPI_Type_commit(MPI_Datatype *type)
{
    calls++;
    return PMPI_Type_commit(type);
}

int MPI_Type_free(MPI_Datatype *type)
{
    calls++;
    return PMPI_Type_free(type);
}
