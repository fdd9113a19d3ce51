// Prints its host, working folder, arguments and the variable ODD in hexadecimal, on one line.
#include <unistd.h>

#include "../../c/check.h"

static void print(const char *text) {
    for (putchar(' '); *text; text++)
        printf("%02x", (unsigned char)*text);
}

int main(int argc, char **argv) {
    char host[MPI_MAX_PROCESSOR_NAME];
    int length;
    start();
    MPI_Get_processor_name(host, &length);
    printf("%s", host);
    print(getcwd(NULL, 0));
    for (int i = 1; i < argc; i++)
        print(argv[i]);
    print(getenv("ODD") ? getenv("ODD") : "unset");
    putchar('\n');
    return MPI_Finalize();
}
