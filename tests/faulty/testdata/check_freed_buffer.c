// The operand of a nonblocking reduction is unmapped before the wait.
// mpiexec: --check
// code: 1
// want: send buffer changed; MPI_Iallreduce; {start}; {wait}
#define _DEFAULT_SOURCE
#include <mpi.h>
#include <stddef.h>
#include <sys/mman.h>

int main(void) {
    int sum, *operand = mmap(NULL, sizeof sum, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    MPI_Request request;
    MPI_Init(NULL, NULL);
    MPI_Iallreduce(operand, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_SELF, &request); // {start}
    munmap(operand, sizeof sum);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // {wait}
    MPI_Finalize();
    return 0;
}
