/* Opens each argument as Python or Julia would, then calls the last one's main. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *library = NULL;
    unsetenv("LD_AUDIT"); /* the choice of library must outlive the variable */
    for (int i = 1; i < argc; i++) {
        library = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        if (!library) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
    }
    int (*entry)(void) = (int (*)(void))dlsym(library, "main");
    return entry ? entry() : 2;
}
