// Every rank draws the whole program from the seed, in one order of steps, and
// makes the calls that are its own. A call waits only for calls of the same or an
// earlier step, so no program can deadlock, even if nothing is buffered.
#ifndef PLAYER_H
#define PLAYER_H

#include <mpi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define PICK(...) __extension__({ const int choices_[] = {__VA_ARGS__}; choices_[below(LENGTH(choices_))]; })
#define EXPECT(got, want) expect(got, want, #got, __FILE__, __LINE__)
#define MUST(call) EXPECT(call, MPI_SUCCESS)

enum { MAX_RANKS = 32, COMMS = 5, GUARD = 24, UNTOUCHED = 0xa5 };

// Ranks are those of MPI_COMM_WORLD, except where they go into a call.
struct comm {
    MPI_Comm handle;
    bool inter;
    bool one_way;         // each rank hears from only one, so any wildcard has one answer
    int side[MAX_RANKS];  // the colour of a split, or the group of an intercommunicator
    int index[MAX_RANKS]; // the rank within that side
    MPI_Datatype element; // of all its messages
    int unit;             // the element's size
};

static inline bool may_talk(const struct comm *c, int from, int to) { return (c->side[from] != c->side[to]) == c->inter; }

// A rank's part in a collective with a root.
struct root {
    int rank, argument;
    bool is_root, is_leaf;
};
struct root find_root(const struct comm *c, int wanted);

extern int rank, size, eager_limit, narrow_eager_limit;
// Each thread plays a program of its own. Random traffic stays off the quiet communicator.
extern _Thread_local struct comm comms[COMMS], quiet;

// All ranks must draw alike, so no draw may depend on the rank or on a result.
uint64_t draw(void);
static inline int below(int n) { return draw() % n; }
static inline bool one_in(int n) { return below(n) == 0; }
// These draw from a stream that only some ranks need.
uint64_t draw_from(uint64_t *state);
void scramble(void *bytes, size_t n, uint64_t state);

void note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void expect(long long got, long long want, const char *what, const char *file, int line);
void expect_bytes(const char *what, const void *got, const void *want, size_t n);
unsigned checksum(const void *bytes, size_t n);
int class_of(int code);
void *guarded(size_t bytes);
void dawdle(int who);

// A reduction's datatype and operation.
struct arithmetic {
    MPI_Datatype type;
    MPI_Op op;
    int unit;
    bool real, exact; // exact results do not depend on the order of operands
};
struct arithmetic draw_arithmetic(void);
void make_operands(void *to, int count, struct arithmetic a, uint64_t state);

void renew_comm(struct comm *c);
void pair_all(const struct comm *c);
void complete_all(void);
void free_detached(void);
void finish_collective(void);
void close_window(void);

// The steps.
void send_one(void), receive_one(void), complete_some(void), ping_pong(void), flood(void), shift(void);
void race(void), cancel(void), restart(void), stall(void), talk_to_nobody(void), misuse(void);
void barrier(void), allreduce(void), reduce(void), move_blocks(void), misuse_collective(void), other_collective(void), epoch(void);

#endif
