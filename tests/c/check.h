// What the programs of this folder share. docs/testing.md describes the
// directives in their first comment.
#ifndef CHECK_H
#define CHECK_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A program that calls LC(MPI_Send) tests MPI_Send_c in its LARGE_COUNT build.
#ifdef LARGE_COUNT
#define LC(function) function##_c
typedef MPI_Count count_t;  // a number of elements
typedef MPI_Aint displ_t;   // a displacement in a collective
typedef MPI_Count offset_t; // bytes within a datatype
#else
#define LC(function) function
typedef int count_t;
typedef int displ_t;
typedef MPI_Aint offset_t;
#endif

#define WORLD MPI_COMM_WORLD
#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#ifndef MAX_RANKS
#define MAX_RANKS 32
#endif

static int rank, size; // in MPI_COMM_WORLD
static long checks;

static inline void check_equal(long long got, long long want, const char *what, const char *file, int line) {
    checks++;
    if (got != want) {
        fprintf(stderr, "%s:%d: rank %d: %s is %lld, want %lld\n", file, line, rank, what, got, want);
        exit(1);
    }
}

static inline void check_text(const char *got, const char *want, const char *file, int line) {
    checks++;
    if (strcmp(got, want) != 0) {
        fprintf(stderr, "%s:%d: rank %d: got \"%s\", want \"%s\"\n", file, line, rank, got, want);
        exit(1);
    }
}

static inline int class_of(int code) {
    int class = -1;
    MPI_Error_class(code, &class);
    return class;
}

#define CHECK(condition) check_equal(!!(condition), 1, #condition, __FILE__, __LINE__)
// The casts are for the handles of the standard ABI, which are pointers.
#define CHECK_EQ(got, want) check_equal((long long)(got), (long long)(want), #got, __FILE__, __LINE__)
#define CHECK_TEXT(got, want) check_text(got, want, __FILE__, __LINE__)
#define CHECK_CLASS(call, want) check_equal(class_of(call), want, "the class of " #call, __FILE__, __LINE__)

// CHECK_LIST compares the start of an array of integers with the values given.
#define CHECK_LIST(array, ...)                                                            \
    do {                                                                                  \
        const long long want_[] = {__VA_ARGS__};                                          \
        for (int i_ = 0; i_ < LENGTH(want_); i_++)                                        \
            check_equal((array)[i_], want_[i_], "an element of " #array, __FILE__, __LINE__); \
    } while (0)

static inline int rank_in(MPI_Comm comm) {
    int r = -1;
    MPI_Comm_rank(comm, &r);
    return r;
}

static inline int size_of(MPI_Comm comm) {
    int n = -1;
    MPI_Comm_size(comm, &n);
    return n;
}

static inline long long count_in(const MPI_Status *status, MPI_Datatype type) {
    count_t n = -1;
    LC(MPI_Get_count)(status, type, &n);
    return n;
}

// The neighbours in a ring of all ranks.
static inline int next(void) { return (rank + 1) % size; }
static inline int previous(void) { return (rank + size - 1) % size; }

static inline void fill(int *array, long n, int value) {
    for (long i = 0; i < n; i++)
        array[i] = value;
}

static inline void *allocate(size_t bytes) {
    void *memory = malloc(bytes + 1);
    if (memory == NULL) {
        fprintf(stderr, "rank %d: cannot allocate %zu bytes\n", rank, bytes);
        exit(1);
    }
    return memory;
}

// The most memory that this rank has had. What it has now falls and rises with each garbage collection.
static inline long peak_bytes(void) {
    long kib = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &kib) != 1) {}
    CHECK(kib > 0);
    fclose(status);
    return kib * 1024;
}

// A long program does one part in $SHARE of its rounds, where each costs a trip over a network.
static inline int share_of(int rounds) {
    const char *share = getenv("SHARE");
    return share ? rounds / atoi(share) : rounds;
}

static inline void start(void) {
    int initialized;
    MPI_Initialized(&initialized);
    if (!initialized)
        MPI_Init(NULL, NULL);
    rank = rank_in(WORLD);
    size = size_of(WORLD);
    if (size > MAX_RANKS) {
        fprintf(stderr, "these tests take at most %d ranks\n", MAX_RANKS);
        exit(1);
    }
}

// The runner wants this line from every rank.
static inline int finish(void) {
    int finalized;
    MPI_Finalized(&finalized);
    if (!finalized)
        MPI_Finalize();
    printf("passed %ld checks\n", checks);
    return 0;
}

#endif
