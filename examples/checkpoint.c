/* Heat spreading along a rod, in a job that can be stopped and resumed.
 *
 *     mpicc checkpoint.c -o rod
 *     mpiexec -n 4 --checkpoint-dir saved --checkpoint-every 1s --restart ./rod
 *
 * Press Ctrl-C, and give the same command again. The result is that of an undisturbed run. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 1000 };

int main(int argc, char **argv)
{
    int rank, ranks, restored, taken;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int left = rank > 0 ? rank - 1 : MPI_PROC_NULL, right = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    int step = 0, steps = argc > 1 ? atoi(argv[1]) : 2000000;
    double rod[CELLS + 2] = {rank == 0 ? 100 : 0}; /* with a neighbour's cell at each end */

    MPIX_Checkpoint_protect("step", &step, sizeof step);
    MPIX_Checkpoint_protect("rod", rod, sizeof rod);
    MPIX_Checkpoint_restore(&restored);
    if (restored && rank == 0)
        printf("resuming after step %d\n", step);

    while (step < steps) {
        MPI_Sendrecv(&rod[1], 1, MPI_DOUBLE, left, 0, &rod[CELLS + 1], 1, MPI_DOUBLE, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Sendrecv(&rod[CELLS], 1, MPI_DOUBLE, right, 0, &rod[0], 1, MPI_DOUBLE, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        double before = rod[0];
        for (int i = 1; i <= CELLS; i++) {
            double here = rod[i];
            rod[i] += 0.25 * (before - 2 * here + rod[i + 1]);
            before = here;
        }
        if (++step % 100 == 0)
            MPIX_Checkpoint_if_due(&taken); /* the state says that this step is done */
    }

    double heat = 0;
    for (int i = 1; i <= CELLS; i++)
        heat += rod[i];
    MPI_Allreduce(MPI_IN_PLACE, &heat, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("heat after %d steps: %.6f\n", step, heat);
    MPI_Finalize();
    return 0;
}
