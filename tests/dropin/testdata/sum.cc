// Uses the MPI:: bindings, which live in MPICH's C++ library.
#include <cstdio>
#include <mpi.h>

int main()
{
    MPI::Init();
    int rank = MPI::COMM_WORLD.Get_rank() + 1, sum;
    MPI::COMM_WORLD.Allreduce(&rank, &sum, 1, MPI::INT, MPI::SUM);
    std::printf("sum %d\n", sum);
    MPI::Finalize();
}
