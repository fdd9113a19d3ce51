// Loads the library as an interpreter does: after changing its environment,
// under each name given, and closing it in between.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    if (dlopen("libgompi.so", RTLD_NOW | RTLD_NOLOAD) != NULL) {
        fputs("the library is loaded already\n", stderr);
        return 1;
    }
    unsetenv("PATH");
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (library == NULL) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
#define CALL(function, ...) ((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__)
        int size = 0, sum = 0, one = 1;
        if (i == 1)
            CALL(MPI_Init, NULL, NULL);
        CALL(MPI_Comm_size, MPI_COMM_WORLD, &size);
        CALL(MPI_Allreduce, &one, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        if (i == argc - 1)
            CALL(MPI_Finalize, );
        if (size == 0 || sum != size || dlclose(library) != 0)
            return 1;
    }
    printf("passed %d checks\n", argc - 1);
    return 0;
}
