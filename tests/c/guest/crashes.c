// A fault, in the program or on its buffer inside gompi, is the program's.
#include "guest.h"

#include <sys/mman.h>
#include <sys/resource.h>

static char *forbidden;

static void prepare(void) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    forbidden = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    start();
}

static void own_fault(void) {
    prepare();
    *(volatile char *)forbidden = 1;
}

static void own_abort(void) {
    prepare();
    abort();
}

static void bad_buffer(void) {
    char packed[100];
    int position = 0;
    prepare();
    MPI_Pack(forbidden, 100, MPI_CHAR, packed, 100, &position, WORLD);
}

static void abort_job(int number) { MPI_Abort(WORLD, 50 + number); }

static void handled_bad_buffer(void) {
    signal(SIGSEGV, abort_job);
    bad_buffer();
}

static void open_page(int number) {
    (void)number;
    mprotect(forbidden, 4096, PROT_READ | PROT_WRITE);
}

// As a checkpointer or a garbage collector does.
static void repaired_buffer(void) {
    int position = 0;
    signal(SIGSEGV, open_page);
    prepare();
    MPI_Unpack("intact", 7, &position, forbidden, 7, MPI_CHAR, WORLD);
    CHECK_TEXT(forbidden, "intact");
}

MAIN(SCENARIO(own_fault), SCENARIO(own_abort), SCENARIO(bad_buffer), SCENARIO(handled_bad_buffer), SCENARIO(repaired_buffer))
