// Large messages use the pages that a buffer has now, whatever became of those
// it had in an earlier transfer. A channel that caches registrations could keep
// the old ones.
// ranks: 2
// flags: -pthread
// peers: no
#define _GNU_SOURCE
#include <malloc.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

enum { BYTES = 320 << 10, WORDS = BYTES / sizeof(int), ROUNDS = 2, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };
static const char *scenario;
static int serial, steady[WORDS], file;

static void expect(const int *buffer, int first, int step, const char *what) {
    int right = 0;
    while (right < WORDS && buffer[right] == first + step * right)
        right++;
    if (right != WORDS)
        fprintf(stderr, "%s: %s\n", scenario, what);
    CHECK_EQ(right, WORDS);
}

// Rank 0 sends from one buffer to rank 1's other, and then the other way round.
static void swap(const int *from, int *into) {
    if (rank == 0)
        MPI_Send(from, WORDS, MPI_INT, 1, 0, WORLD);
    MPI_Recv(into, WORDS, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(from, WORDS, MPI_INT, 0, 0, WORLD);
}

static void number(int *buffer) {
    serial++;
    for (int i = 0; i < WORDS; i++)
        buffer[i] = serial + i;
}

static void send_from(int *buffer) {
    number(buffer);
    swap(buffer, steady);
    expect(steady, serial, 1, "stale bytes were sent");
}

static void exercise(int *buffer) {
    send_from(buffer);
    number(steady);
    swap(steady, buffer);
    expect(buffer, serial, 1, "stale pages received the message");
}

// New buffers lie far from where the kernel puts mappings, so that no other thread's lands in a hole.
static int *map(void *at, int flags, int fd) {
    static size_t hint = (size_t)1 << 36;
    int *buffer = mmap(at ? at : (void *)(hint += 1 << 20), BYTES, PROT_READ | PROT_WRITE, flags | (at ? MAP_FIXED : 0), fd, 0);
    CHECK(buffer != MAP_FAILED);
    return buffer;
}

static void map_over(int *buffer) { map(buffer, ANONYMOUS, -1); }
static void discard(int *buffer) { CHECK_EQ(madvise(buffer, BYTES, MADV_DONTNEED), 0); }
static void discard_a_part(int *buffer) { CHECK_EQ(madvise(buffer + WORDS / 5, 64 << 10, MADV_DONTNEED), 0); }
static void free_lazily(int *buffer) { CHECK_EQ(madvise(buffer, BYTES, MADV_FREE), 0); }
static void remove_pages(int *buffer) { CHECK_EQ(madvise(buffer, BYTES, MADV_REMOVE), 0); }

static void unmap(int *buffer) {
    CHECK_EQ(munmap(buffer, BYTES), 0);
    map_over(buffer);
}

static void move_onto(int *buffer) {
    CHECK(mremap(map(NULL, ANONYMOUS, -1), BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, buffer) == buffer);
}

static void move_away(int *buffer) {
    int *to = map(NULL, ANONYMOUS, -1);
    CHECK(mremap(buffer, BYTES, BYTES, MREMAP_MAYMOVE | MREMAP_FIXED, to) == to);
    map_over(buffer);
    exercise(to);
    munmap(to, BYTES);
}

static void truncate_file(int *buffer) {
    (void)buffer;
    CHECK(ftruncate(file, 0) == 0 && ftruncate(file, BYTES) == 0);
}

// The parent writes and communicates while the child shares its pages.
static void fork_and_write(int *buffer) {
    int gate[2], status, last = buffer[WORDS - 1];
    CHECK_EQ(pipe(gate), 0);
    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        _exit(read(gate[0], &status, 1) != 0 || buffer[WORDS - 1] != last || munmap(buffer, BYTES) != 0);
    }
    exercise(buffer);
    close(gate[0]);
    close(gate[1]);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

// Untouched memory is the kernel's one page of zeros, until the next store.
static void send_zeros(int *buffer, int protection) {
    map_over(buffer);
    CHECK_EQ(mprotect(buffer, BYTES, protection), 0);
    swap(buffer, steady);
    expect(steady, 0, 0, "stale bytes were sent");
    CHECK_EQ(mprotect(buffer, BYTES, PROT_READ | PROT_WRITE), 0);
}

static void send_untouched(int *buffer) { send_zeros(buffer, PROT_READ | PROT_WRITE); }
static void send_read_only(int *buffer) { send_zeros(buffer, PROT_READ); }

#define MAPPED(change, flags, fd) mapped(#change " of " #flags, change, flags, fd)
static void mapped(const char *name, void (*change)(int *), int flags, int fd) {
    scenario = name;
    int *buffer = map(NULL, flags, fd);
    for (int round = 0; round < ROUNDS; round++) {
        exercise(buffer);
        change(buffer);
    }
    exercise(buffer);
    munmap(buffer, BYTES);
}

// Above the threshold free unmaps, and below it shrinks the heap.
static void allocated(const char *name, int threshold) {
    scenario = name;
    mallopt(M_MMAP_THRESHOLD, threshold);
    mallopt(M_TRIM_THRESHOLD, 0);
    for (int round = 0; round < ROUNDS; round++) {
        int *buffer = allocate(BYTES);
        exercise(buffer);
        free(buffer);
    }
}

// The C library discards a thread's stack, and hands it to the next thread.
static void *on_stack(void *unused) {
    int buffer[WORDS];
    exercise(buffer);
    return unused;
}

static void stacks(void) {
    scenario = "stacks";
    for (int round = 0; round < ROUNDS; round++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, on_stack, NULL) == 0 && pthread_join(thread, NULL) == 0);
        on_stack(NULL);
    }
}

int main(void) {
    int provided, gate[2], status;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    start();
    MAPPED(unmap, ANONYMOUS, -1);
    MAPPED(map_over, ANONYMOUS, -1);
    MAPPED(discard, ANONYMOUS, -1);
    MAPPED(discard_a_part, ANONYMOUS, -1);
    MAPPED(free_lazily, ANONYMOUS, -1);
    MAPPED(move_onto, ANONYMOUS, -1);
    MAPPED(move_away, ANONYMOUS, -1);
    MAPPED(fork_and_write, ANONYMOUS, -1);
    MAPPED(send_untouched, ANONYMOUS, -1);
    MAPPED(send_read_only, ANONYMOUS, -1);
    MAPPED(remove_pages, MAP_SHARED | MAP_ANONYMOUS, -1);
    file = memfd_create("buffer", 0);
    truncate_file(NULL);
    MAPPED(truncate_file, MAP_SHARED, file);
    MAPPED(truncate_file, MAP_PRIVATE, file);
    allocated("malloc by mmap", BYTES / 2);
    allocated("malloc by brk", 4 * BYTES);
    stacks();

    // Unmapping a buffer waits for nobody after MPI_Finalize, though a child has copies of the descriptors.
    scenario = "after MPI_Finalize";
    int *buffer = map(NULL, ANONYMOUS, -1);
    exercise(buffer);
    CHECK_EQ(pipe(gate), 0);
    pid_t child = fork();
    if (child == 0) {
        close(gate[1]);
        _exit(read(gate[0], &status, 1) != 0);
    }
    MPI_Finalize();
    CHECK_EQ(munmap(buffer, BYTES), 0);
    close(gate[1]);
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return finish();
}
