/* Is linked with an MPI that it never calls, and whose headers it does not need. */
#include <stdio.h>

int main(void)
{
    puts("started");
    return 0;
}
