/* Heat spreading through a square plate whose edges are held at zero.
 *
 *     mpicc heat.c -o heat -lm && mpiexec -n 4 ./heat
 *
 * The ranks form a grid and each owns one tile of the plate. At every step they
 * swap the cells along their borders, then update their own. The plate starts
 * as a sum of sine waves, each of which fades at a known rate, so the result
 * can be checked against a formula. */
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { CELLS = 256, STEPS = 2000, REPORT_EVERY = 500 };
static const double DIFFUSION = 0.2; /* stable up to 0.25 */
static const double TOLERANCE = 1e-9;

/* One rank's part of the plate, stored with a border of its neighbours' cells. */
struct tile {
    MPI_Comm grid;
    MPI_Datatype column;
    int up, down, left, right; /* MPI_PROC_NULL at the plate's edge */
    int rows, columns;
    int row_offset, column_offset;
    double *now, *next;
};

static int cell(const struct tile *t, int row, int column)
{
    return row * (t->columns + 2) + column;
}

/* A wave with m humps down the plate and n across it, after some steps. */
static double wave(int m, int n, int row, int column, int steps)
{
    double angle = acos(-1.0) / (CELLS + 1);
    double fading = 1 - 2 * DIFFUSION * (2 - cos(m * angle) - cos(n * angle));
    return pow(fading, steps) * sin(m * angle * row) * sin(n * angle * column);
}

static double exact(const struct tile *t, int row, int column, int steps)
{
    row += t->row_offset;
    column += t->column_offset;
    return 100 * wave(1, 1, row, column, steps) + 15 * wave(2, 3, row, column, steps);
}

static struct tile make_tile(int ranks)
{
    struct tile t;
    int shape[2] = {0, 0}, periodic[2] = {0, 0}, place[2];
    MPI_Dims_create(ranks, 2, shape);
    MPI_Cart_create(MPI_COMM_WORLD, 2, shape, periodic, 0, &t.grid);
    MPI_Cart_get(t.grid, 2, shape, periodic, place);
    MPI_Cart_shift(t.grid, 0, 1, &t.up, &t.down);
    MPI_Cart_shift(t.grid, 1, 1, &t.left, &t.right);

    t.row_offset = CELLS * place[0] / shape[0];
    t.rows = CELLS * (place[0] + 1) / shape[0] - t.row_offset;
    t.column_offset = CELLS * place[1] / shape[1];
    t.columns = CELLS * (place[1] + 1) / shape[1] - t.column_offset;
    MPI_Type_vector(t.rows, 1, t.columns + 2, MPI_DOUBLE, &t.column);
    MPI_Type_commit(&t.column);

    size_t cells = (size_t)(t.rows + 2) * (t.columns + 2);
    t.now = calloc(cells, sizeof *t.now);
    t.next = calloc(cells, sizeof *t.next);
    if (!t.now || !t.next) {
        perror("heat");
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
    for (int i = 1; i <= t.rows; i++)
        for (int j = 1; j <= t.columns; j++)
            t.now[cell(&t, i, j)] = exact(&t, i, j, 0);
    return t;
}

static void free_tile(struct tile *t)
{
    free(t->now);
    free(t->next);
    MPI_Type_free(&t->column);
    MPI_Comm_free(&t->grid);
}

static void swap_borders(struct tile *t)
{
    MPI_Request requests[8];
    MPI_Status statuses[8];
    double *u = t->now;
    MPI_Irecv(&u[cell(t, 0, 1)], t->columns, MPI_DOUBLE, t->up, 0, t->grid, &requests[0]);
    MPI_Irecv(&u[cell(t, t->rows + 1, 1)], t->columns, MPI_DOUBLE, t->down, 0, t->grid, &requests[1]);
    MPI_Irecv(&u[cell(t, 1, 0)], 1, t->column, t->left, 0, t->grid, &requests[2]);
    MPI_Irecv(&u[cell(t, 1, t->columns + 1)], 1, t->column, t->right, 0, t->grid, &requests[3]);
    MPI_Isend(&u[cell(t, 1, 1)], t->columns, MPI_DOUBLE, t->up, 0, t->grid, &requests[4]);
    MPI_Isend(&u[cell(t, t->rows, 1)], t->columns, MPI_DOUBLE, t->down, 0, t->grid, &requests[5]);
    MPI_Isend(&u[cell(t, 1, 1)], 1, t->column, t->left, 0, t->grid, &requests[6]);
    MPI_Isend(&u[cell(t, 1, t->columns)], 1, t->column, t->right, 0, t->grid, &requests[7]);
    MPI_Waitall(8, requests, statuses);
}

static void advance(struct tile *t)
{
    double *u = t->now;
    for (int i = 1; i <= t->rows; i++)
        for (int j = 1; j <= t->columns; j++) {
            double here = u[cell(t, i, j)];
            double around = u[cell(t, i - 1, j)] + u[cell(t, i + 1, j)] + u[cell(t, i, j - 1)] + u[cell(t, i, j + 1)];
            t->next[cell(t, i, j)] = here + DIFFUSION * (around - 4 * here);
        }
    t->now = t->next;
    t->next = u;
}

static double mean_temperature(const struct tile *t)
{
    double sum = 0;
    for (int i = 1; i <= t->rows; i++)
        for (int j = 1; j <= t->columns; j++)
            sum += t->now[cell(t, i, j)];
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, t->grid);
    return sum / (CELLS * CELLS);
}

static int count_correct_cells(const struct tile *t, int steps)
{
    int correct = 0;
    for (int i = 1; i <= t->rows; i++)
        for (int j = 1; j <= t->columns; j++)
            correct += fabs(t->now[cell(t, i, j)] - exact(t, i, j, steps)) <= TOLERANCE;
    MPI_Allreduce(MPI_IN_PLACE, &correct, 1, MPI_INT, MPI_SUM, t->grid);
    return correct;
}

int main(int argc, char **argv)
{
    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (rank == 0)
        printf("a plate of %d x %d cells on %d rank%s\n", CELLS, CELLS, ranks, ranks == 1 ? "" : "s");

    struct tile t = make_tile(ranks);
    for (int step = 1; step <= STEPS; step++) {
        swap_borders(&t);
        advance(&t);
        if (step % REPORT_EVERY == 0) {
            double mean = mean_temperature(&t);
            if (rank == 0)
                printf("step %4d: mean temperature %.4f\n", step, mean);
        }
    }
    int correct = count_correct_cells(&t, STEPS);
    if (rank == 0)
        printf("%d of %d cells match the exact solution\n", correct, CELLS * CELLS);

    free_tile(&t);
    MPI_Finalize();
    return correct == CELLS * CELLS ? EXIT_SUCCESS : EXIT_FAILURE;
}
