/* Ranks exchange a small and a large message with every other. The argument adds an event. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { COUNT = 300000 };

/* Leaves no descriptor free. */
static void use_up_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, 64});
    while (dup(2) >= 0)
        ;
}

int main(int argc, char **argv)
{
    static int out[COUNT], in[COUNT];
    const char *event = argc > 1 ? argv[1] : "";
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (strcmp(event, "wait") == 0 && rank == 0) /* until the test has paid its calls */
        getchar();
    if (strcmp(event, "no-descriptors") == 0) {
        if (rank == atoi(argv[2]))
            use_up_descriptors();
        usleep(200000);
        if (rank == 0)
            MPI_Send(out, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        else
            MPI_Recv(in, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < COUNT; i++)
        out[i] = i + rank;
    for (int step = 1; step < size; step++)
        for (int count = 1; count <= COUNT; count += COUNT - 1) {
            int from = (rank + size - step) % size;
            MPI_Sendrecv(out, count, MPI_INT, (rank + step) % size, 0, in, count, MPI_INT, from, 0, MPI_COMM_WORLD,
                         MPI_STATUS_IGNORE);
            for (int i = 0; i < count; i++)
                if (in[i] != i + from)
                    MPI_Abort(MPI_COMM_WORLD, 9);
        }
    if (strcmp(event, "exit") == 0 && rank == 1)
        _exit(42);
    if (strcmp(event, "vanish") == 0 && rank == 1) /* its sockets close, but the launcher sees no end */
        execlp("sleep", "sleep", "60", (char *)NULL);
    if (strcmp(event, "exit") == 0 || strcmp(event, "vanish") == 0)
        MPI_Recv(in, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Finalize();
    if (rank == 0)
        puts("exchanged");
    return 0;
}
