// One send or receive: planned by all ranks, and made by its owner.
#ifndef TRANSFER_H
#define TRANSFER_H

#include "player.h"

enum shape { PLAIN, BLOCKS, STRIDED, DISPLACED };

struct transfer {
    bool sends, matched, cancelled, persistent;
    const struct comm *comm;
    int owner, peer;
    bool any_source;
    int tag, count, unit; // a receive's tag may be MPI_ANY_TAG
    enum shape shape;
    struct message {
        int source, tag, count; // as in a status
        uint64_t content;
    } message;

    // The owner's alone.
    char *memory;
    MPI_Datatype element, type;
    int items;
    MPI_Request request;
};

#define DATA(t) (t)->memory + GUARD, (t)->items, (t)->type
#define ADDRESS(t) (t)->any_source ? MPI_ANY_SOURCE : (t)->comm->index[(t)->peer], (t)->tag, (t)->comm->handle

int draw_count(int unit);
// These draw a count that suits the other side, if that is known.
struct transfer plan_send(const struct comm *c, int from, int to, int tag, const struct transfer *receive);
struct transfer plan_receive(const struct comm *c, int from, int to, int tag, const struct transfer *send);
void match(struct transfer *send, struct transfer *receive);

// All ranks call these.
void begin(struct transfer *t);
void perform(struct transfer *t);
void probe(const struct transfer *t);
void complete(struct transfer *list[], int n);

// Only the owner calls these.
void prepare(struct transfer *t);
MPI_Status blank_status(void);
void judge(struct transfer *t, int code, const MPI_Status *status);
void release(struct transfer *t);

#endif
