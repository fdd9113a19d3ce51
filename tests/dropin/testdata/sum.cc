// Uses the MPI:: bindings, which live in MPICH's C++ library, with each kind of callback that it relays.
#include <cstdio>
#include <mpi.h>

static void add(const void *in, void *inout, int count, const MPI::Datatype &type)
{
    for (int i = 0; type == MPI::INT && i < count; i++)
        static_cast<int *>(inout)[i] += static_cast<const int *>(in)[i];
}

static int copy_next(const MPI::Comm &, int, void *, void *in, void *out, bool &flag)
{
    *static_cast<int **>(out) = static_cast<int *>(in) + 1;
    flag = true;
    return MPI::SUCCESS;
}

static int handled;

static void handle(MPI::Comm &, int *code, ...)
{
    handled = MPI::Get_error_class(*code);
}

static int error_of_bad_send(const MPI::Comm &comm)
{
    try {
        comm.Send(&handled, 1, MPI::INT, comm.Get_size(), 0);
    } catch (MPI::Exception &e) {
        return e.Get_error_class();
    }
    return handled;
}

static int fail(const char *what)
{
    std::fprintf(stderr, "wrong: %s\n", what);
    return 1;
}

int main()
{
    MPI::Init();
    int values[2], *copied = NULL;
    int keyval = MPI::Comm::Create_keyval(copy_next, MPI::Comm::NULL_DELETE_FN, NULL);
    MPI::COMM_WORLD.Set_attr(keyval, values);
    MPI::Intracomm comm = MPI::COMM_WORLD.Dup();
    if (!comm.Get_attr(keyval, &copied) || copied != values + 1)
        return fail("the copied attribute");

    comm.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    if (error_of_bad_send(comm) != MPI::ERR_RANK || handled)
        return fail("the exception");
    comm.Set_errhandler(MPI::Comm::Create_errhandler(handle));
    if (error_of_bad_send(comm) != MPI::ERR_RANK || !handled)
        return fail("the error handler");

    MPI::Op op;
    op.Init(add, true);
    int rank = comm.Get_rank() + 1, sum;
    comm.Allreduce(&rank, &sum, 1, MPI::INT, op);
    std::printf("sum %d\n", sum);
    op.Free();
    comm.Free();
    MPI::Finalize();
}
