// A message of 2.4 GB arrives whole, though its bytes do not fit an int.
// ranks: 2
// env: GOMPI_SINGLE_COPY=0
// flags: -O2
// alone: yes
// repeat: 2
#include "check.h"
#include <stdint.h>

enum { WORDS = 300000000 };

static uint64_t word(uint64_t i) { return (i + 1) * 0x9E3779B97F4A7C15; }

int main(void) {
    const MPI_Count bytes = WORDS * sizeof(uint64_t);
    uint64_t *data = allocate(bytes);
    start();
    if (rank == 0) {
        for (long i = 0; i < WORDS; i++)
            data[i] = word(i);
        MPI_Send_c(data, bytes, MPI_BYTE, 1, 0, WORLD);
    } else {
        MPI_Status status;
        MPI_Count received;
        MPI_Recv_c(data, bytes, MPI_BYTE, 0, 0, WORLD, &status);
        MPI_Get_count_c(&status, MPI_BYTE, &received);
        CHECK_EQ(received, bytes);
        CHECK_EQ(count_in(&status, MPI_BYTE), MPI_UNDEFINED);
        CHECK_EQ(count_in(&status, MPI_UINT64_T), WORDS);
        long intact = 0;
        while (intact < WORDS && data[intact] == word(intact))
            intact++;
        CHECK_EQ(intact, WORDS);
    }
    return finish();
}
