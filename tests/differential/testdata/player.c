// player SEED STEPS THREADS LANES FOLDER plays a random MPI program, checks each
// result, and writes all that it sees to FOLDER/RANK.THREAD.
//
// THREADS is how many play at once under MPI_THREAD_MULTIPLE, or 0 for one below
// that level. LANES has a digit for each rank: its GOMPI_FAST_LANE.
#include "player.h"

#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "crossing.h"

enum { MAX_THREADS = 4 };

int rank, size, eager_limit, narrow_eager_limit;
_Thread_local struct comm comms[COMMS], quiet;

static uint64_t seed;
static int steps;
static const char *folder;
static MPI_Comm parents[MAX_THREADS];
static _Thread_local uint64_t stream;
static _Thread_local int thread, step;
static _Thread_local FILE *transcript;

uint64_t draw_from(uint64_t *state) { // SplitMix64
    uint64_t z = *state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

uint64_t draw(void) { return draw_from(&stream); }

// A copy of constant length is one instruction.
static inline void copy_word(void *to, const void *from, size_t left) {
    if (left >= 8)
        memcpy(to, from, 8);
    else
        memcpy(to, from, left);
}

void scramble(void *bytes, size_t n, uint64_t state) {
    for (size_t at = 0; at < n; at += 8) {
        uint64_t word = draw_from(&state);
        copy_word((char *)bytes + at, &word, n - at);
    }
}

unsigned checksum(const void *bytes, size_t n) {
    uint64_t sum = n;
    for (size_t at = 0; at < n; at += 8) {
        uint64_t word = 0;
        copy_word(&word, (const char *)bytes + at, n - at);
        word ^= sum;
        sum = draw_from(&word);
    }
    return sum;
}

void note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(transcript, "step %d: ", step);
    vfprintf(transcript, format, arguments);
    fputc('\n', transcript);
    va_end(arguments);
}

void expect(long long got, long long want, const char *what, const char *file, int line) {
    if (got != want) {
        fprintf(stderr, "%s:%d: rank %d, thread %d, step %d: %s is %lld, want %lld\n", file, line, rank, thread, step, what, got, want);
        exit(1);
    }
}

void expect_bytes(const char *what, const void *got, const void *want, size_t n) {
    if (memcmp(got, want, n) == 0)
        return;
    const unsigned char *g = got, *w = want;
    size_t at = 0;
    while (g[at] == w[at])
        at++;
    fprintf(stderr, "rank %d, thread %d, step %d: byte %zu of %zu in %s is %#x, want %#x\n", rank, thread, step, at, n, what, g[at], w[at]);
    exit(1);
}

int class_of(int code) {
    int class = MPI_SUCCESS;
    if (code != MPI_SUCCESS)
        MUST(MPI_Error_class(code, &class));
    return class;
}

// The data goes at GUARD.
void *guarded(size_t bytes) {
    void *memory = malloc(bytes + 2 * GUARD);
    EXPECT(memory != NULL, true);
    return memset(memory, UNTOUCHED, bytes + 2 * GUARD);
}

// A late rank makes others wait, and lets its rings fill. No result depends on it.
void dawdle(int who) {
    int microseconds = PICK(1, 100, 1000);
    if (who == rank)
        usleep(microseconds);
}

static void someone_dawdles(void) { dawdle(below(size)); }

static void ask_about(const struct comm *c) {
    int index = -1, members = -1, want = 0;
    for (int r = 0; r < size; r++)
        want += c->side[r] == c->side[rank];
    MUST(MPI_Comm_rank(c->handle, &index));
    MUST(MPI_Comm_size(c->handle, &members));
    EXPECT(index, c->index[rank]);
    EXPECT(members, want);
}

static void choose_element(struct comm *c) {
    c->unit = PICK(1, 1, 4, 8);
    c->element = c->unit == 1 ? MPI_BYTE : c->unit == 4 ? MPI_INT : MPI_DOUBLE;
}

static void adopt(struct comm *c, MPI_Comm handle) {
    *c = (struct comm){.handle = handle};
    for (int r = 0; r < size; r++)
        c->index[r] = r;
    choose_element(c);
}

// The new communicator tends to get the handle of the old, whose requests may still be pending.
void renew_comm(struct comm *c) {
    if (c->handle) {
        pair_all(c);
        MUST(MPI_Comm_free(&c->handle));
    }
    *c = (struct comm){.inter = one_in(5)};
    c->one_way = !c->inter && one_in(3);
    choose_element(c);
    int sides = c->inter ? 2 : PICK(1, 1, 1, 2), order = below(3), keys[MAX_RANKS], leaders[2] = {0};
    for (int r = 0; r < size; r++) {
        c->side[r] = r < 2 ? r % sides : below(sides);
        keys[r] = order == 0 ? r : order == 1 ? size - r : below(100) * size + r;
    }
    for (int r = 0; r < size; r++) {
        for (int other = 0; other < size; other++)
            c->index[r] += c->side[other] == c->side[r] && keys[other] < keys[r];
        if (c->index[r] == 0)
            leaders[c->side[r]] = r;
    }
    MUST(MPI_Comm_split(quiet.handle, c->side[rank], keys[rank], &c->handle));
    if (c->inter) {
        MPI_Comm local = c->handle;
        MUST(MPI_Intercomm_create(local, 0, quiet.handle, leaders[!c->side[rank]], 999, &c->handle));
        MUST(MPI_Comm_free(&local));
    }
    MUST(MPI_Comm_set_errhandler(c->handle, MPI_ERRORS_RETURN));
    ask_about(c);
}

static void renew_some_comm(void) {
    finish_collective();
    renew_comm(&comms[1 + below(COMMS - 1)]);
}

static const struct {
    void (*play)(void);
    int weight;
} repertoire[] = {
    {send_one, 60},  {receive_one, 60},     {complete_some, 40},    {ping_pong, 10},      {flood, 1},  {shift, 8},
    {race, 2},       {cancel, 3},           {restart, 2},           {talk_to_nobody, 2},  {misuse, 2}, {barrier, 8},
    {allreduce, 16}, {other_collective, 3}, {renew_some_comm, 2},   {someone_dawdles, 2}, {epoch, 4},  {stall, 1},
    {reduce, 12},    {move_blocks, 14},     {misuse_collective, 2},
};

static void *play(void *number) {
    thread = (intptr_t)number;
    uint64_t start = seed * MAX_THREADS + thread;
    stream = draw_from(&start);
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.%d", folder, rank, thread);
    EXPECT((transcript = fopen(path, "w")) != NULL, true);

    MPI_Comm copy;
    MUST(MPI_Comm_dup(parents[thread], &copy));
    adopt(&quiet, copy);
    adopt(&comms[0], parents[thread]);
    for (int i = 1; i < COMMS; i++)
        renew_comm(&comms[i]);
    // Each program favours some steps, which leads to states that an even mix does not reach.
    int ends[LENGTH(repertoire)], total = 0;
    for (int i = 0; i < LENGTH(repertoire); i++)
        ends[i] = total += repertoire[i].weight * PICK(1, 1, 2, 4);
    for (step = 1; step <= steps; step++) {
        int i = 0;
        for (int lot = below(total); lot >= ends[i];)
            i++;
        repertoire[i].play();
    }
    complete_all();
    finish_collective();
    close_window();
    MUST(MPI_Barrier(quiet.handle));
    free_detached();
    for (int i = 0; i < COMMS; i++) {
        int stray;
        ask_about(&comms[i]);
        MUST(MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comms[i].handle, &stray, MPI_STATUS_IGNORE));
        EXPECT(stray, false);
    }
    note("the end, with %016llx to draw", (unsigned long long)draw());
    EXPECT(fclose(transcript), 0);
    return NULL;
}

static void ask_rank(void) { MPI_Comm_rank(MPI_COMM_WORLD, &rank); }

// Credit is reckoned from the same accounts as these counters, and no transcript shows a leak in it.
static MPI_T_pvar_session session;
static MPI_T_pvar_handle bytes_sent, bytes_received;

static void start_counter(const char *name, MPI_T_pvar_handle *handle) {
    int index, count;
    MUST(MPI_T_pvar_get_index(name, MPI_T_PVAR_CLASS_AGGREGATE, &index));
    MUST(MPI_T_pvar_handle_alloc(session, index, NULL, handle, &count));
    MUST(MPI_T_pvar_start(session, *handle));
}

static void open_accounts(void) {
    int provided;
    MUST(MPI_T_init_thread(MPI_THREAD_SERIALIZED, &provided));
    MUST(MPI_T_pvar_session_create(&session));
    start_counter("shm_bytes_sent", &bytes_sent);
    start_counter("shm_bytes_received", &bytes_received);
}

static void balance_accounts(void) {
    unsigned long long sent, received, in_transit;
    MUST(MPI_T_pvar_read(session, bytes_sent, &sent));
    MUST(MPI_T_pvar_read(session, bytes_received, &received));
    MUST(MPI_Allreduce(&(unsigned long long){sent - received}, &in_transit, 1, MPI_UNSIGNED_LONG_LONG, MPI_SUM, MPI_COMM_WORLD));
    EXPECT(in_transit, 0);
}

int main(int argc, char **argv) {
    EXPECT(argc == 6 && getenv("PMI_RANK") && getenv("GOMPI_EAGER_LIMIT") && getenv("GOMPI_NARROW_EAGER_LIMIT"), true);
    seed = strtoull(argv[1], NULL, 10);
    steps = atoi(argv[2]);
    folder = argv[5];
    eager_limit = atoi(getenv("GOMPI_EAGER_LIMIT"));
    narrow_eager_limit = atoi(getenv("GOMPI_NARROW_EAGER_LIMIT"));
    int threads = atoi(argv[3]), launched_as = atoi(getenv("PMI_RANK")), provided;
    EXPECT(threads <= MAX_THREADS && launched_as < (int)strlen(argv[4]), true);
    bool lane = argv[4][launched_as] == '1';
    setenv("GOMPI_FAST_LANE", lane ? "1" : "0", 1);

    MUST(MPI_Init_thread(NULL, NULL, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, &provided));
    EXPECT(enters_go(ask_rank), !lane);
    MUST(MPI_Comm_size(MPI_COMM_WORLD, &size));
    EXPECT(size >= 2 && size <= MAX_RANKS, true);
    MUST(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN));
    MUST(MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN));

    open_accounts();
    pthread_t others[MAX_THREADS];
    parents[0] = MPI_COMM_WORLD;
    for (intptr_t t = 1; t < threads; t++) {
        MUST(MPI_Comm_dup(MPI_COMM_WORLD, &parents[t]));
        EXPECT(pthread_create(&others[t], NULL, play, (void *)t), 0);
    }
    play(0);
    for (int t = 1; t < threads; t++)
        EXPECT(pthread_join(others[t], NULL), 0);
    balance_accounts();
    return MPI_Finalize();
}
