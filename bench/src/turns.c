// A job that takes turns with the other libraries' jobs. Between turns each rank
// sleeps in a read of the FIFO FOLDER/RANK. Every rank gets the same line there,
// and rank 0 answers with a line that starts with "reply". The job ends with the FIFO.
#include "bench.h"

static void obey(const char *line) {
    long bytes, counter;
    double seconds;
    if (sscanf(line, "size %ld %lg", &bytes, &seconds) == 2) {
        sweep_size(bytes, seconds);
    } else if (sscanf(line, "warm-up %lg", &seconds) == 1) {
        soak(seconds, 0);
    } else if (sscanf(line, "traffic %lg", &seconds) == 1) {
        soak(seconds, 1);
    } else if (sscanf(line, "state %ld", &counter) == 1) {
        soak_state(counter);
    } else if (strcmp(line, "trips\n") == 0) {
        soak_times(0);
    } else if (strcmp(line, "cycles\n") == 0) {
        soak_times(1);
    } else {
        fprintf(stderr, "there is no command %s", line);
        MPI_Abort(WORLD, 2);
    }
}

void take_turns(const char *folder) {
    char line[4096];
    snprintf(line, sizeof line, "%s/%d", folder, rank);
    FILE *commands = fopen(line, "r");
    if (!commands) {
        perror(line);
        MPI_Abort(WORLD, 2);
    }
    MPI_Barrier(WORLD);
    if (rank == 0)
        printf("reply\n");
    while (fflush(stdout), fgets(line, sizeof line, commands))
        obey(line);
    fclose(commands);
}
