// Usage: traffic BYTES [STOP [KEY]]
// Every rank sends BYTES to every other, and checks each byte that it gets. With STOP, that is
// repeated until a file of that name exists, and "running" is printed after the first round.
// Before that, rank 0 prints what gompi's mpiexec holds for this job under KEY.
#include <stdint.h>
#include <unistd.h>

#include "../../c/check.h"

static uint64_t word(int round, int from, int to, long i) {
    return (((uint64_t)(round * size + from) * size + to) * 0x100000001 + i + 1) * 0x9E3779B97F4A7C15;
}

static void exchange(int round, int words, uint64_t *out, uint64_t *in) {
    for (int step = 1; step < size; step++) {
        int to = (rank + step) % size, from = (rank + size - step) % size;
        for (long i = 0; i < words; i++)
            out[i] = word(round, rank, to, i);
        MPI_Sendrecv(out, words, MPI_UINT64_T, to, 0, in, words, MPI_UINT64_T, from, 0, WORLD, MPI_STATUS_IGNORE);
        long intact = 0;
        while (intact < words && in[intact] == word(round, from, rank, intact))
            intact++;
        CHECK_EQ(intact, words);
    }
}

static void look_up(const char *key) {
    char name[256], reply[2048];
    int fd = atoi(getenv("PMI_FD"));
    FILE *launcher = fdopen(dup(fd), "r");
    dprintf(fd, "cmd=get_my_kvsname\n");
    CHECK(fgets(reply, sizeof reply, launcher) && sscanf(strstr(reply, " kvsname="), " kvsname=%255s", name) == 1);
    dprintf(fd, "cmd=get kvsname=%s key=%s\n", name, key);
    CHECK(fgets(reply, sizeof reply, launcher));
    fputs(reply, stdout);
    fclose(launcher);
}

int main(int argc, char **argv) {
    start();
    int words = atoi(argv[1]) / sizeof(uint64_t), stop = argc < 3;
    uint64_t *out = allocate(words * sizeof *out), *in = allocate(words * sizeof *in);
    exchange(0, words, out, in);
    for (int round = 1; !stop; round++) {
        MPI_Barrier(WORLD);
        if (rank == 0 && round == 1) {
            if (argc > 3)
                look_up(argv[3]);
            puts("running");
            fflush(stdout);
        }
        usleep(20000); // leaves the cores to other tests
        stop = access(argv[2], F_OK) == 0;
        MPI_Bcast(&stop, 1, MPI_INT, 0, WORLD);
        exchange(round, words, out, in);
    }
    return finish();
}
