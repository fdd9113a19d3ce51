// With GOMPI_REPRODUCIBLE, an element's sum is the same in the fast lane's short
// messages as in long ones, and in every form. The program sets it itself.
// ranks: 3 6
// env: GOMPI_HOST_CORES=64 GOMPI_WAIT=sleep
// peers: no
#include "forms.h"

enum { PERIOD = 16, LONG = 100000 };

int main(void) {
    static double in[LONG], out[LONG];
    double want[PERIOD];
    const int lengths[] = {1, PERIOD, PERIOD, 1000, LONG};
    setenv("GOMPI_REPRODUCIBLE", "1", 1);
    start();
    for (int i = 0; i < LONG; i++)
        in[i] = (rank % 2 ? -1.0 : 1.0) * (rank + 1) / (3 + 7 * rank + i % PERIOD);
    MPI_Reduce(in, want, PERIOD, MPI_DOUBLE, MPI_SUM, 1, WORLD);
    MPI_Bcast(want, PERIOD, MPI_DOUBLE, 1, WORLD);
    for (form = 0; form < FORMS; form++) {
        for (int l = 0; l < LENGTH(lengths); l++) {
            memset(out, 0, sizeof(out));
            COLLECTIVE(Allreduce, Iallreduce, in, out, lengths[l], MPI_DOUBLE, MPI_SUM, WORLD);
            for (int i = 0; i < lengths[l]; i++)
                CHECK(out[i] == want[i % PERIOD]);
        }
    }
    return finish();
}
