// Random sends and receives, and a model of the queues in which they meet.
//
// MPI's order fixes the matches among one sender's messages, whatever the timing.
// So a receive takes MPI_ANY_SOURCE only where just one rank can send it a match.
#include "transfer.h"

enum { MOST_PENDING = 2048, LONGEST_FLOOD = 400, SHARED_TAGS = 3 };

// The nonblocking transfers of all ranks, oldest first.
static _Thread_local struct transfer *pending[MOST_PENDING];
static _Thread_local int pendings;
// The buffers of sends whose requests were freed.
static _Thread_local void *detached[256];
static _Thread_local int detacheds;

struct path {
    const struct comm *comm;
    int from, to, tag;
};

// Tags from SHARED_TAGS on belong to one sender each.
static int draw_tag(int from) { return one_in(2) ? below(SHARED_TAGS) : SHARED_TAGS + from + MAX_RANKS * PICK(0, 1, 1 << 20); }

static struct path draw_path(void) {
    struct path p = {.comm = &comms[one_in(3) ? 0 : below(COMMS)]};
    p.to = below(size);
    p.from = p.comm->one_way ? p.to + 1 : one_in(12) ? p.to : p.to + 1 + below(size - 1);
    while (!may_talk(p.comm, p.from %= size, p.to))
        p.from++;
    p.tag = draw_tag(p.from);
    return p;
}

static struct path path_of(const struct transfer *t) {
    struct path p = {t->comm, t->sends ? t->owner : t->peer, t->sends ? t->peer : t->owner, t->tag};
    if (p.tag == MPI_ANY_TAG)
        p.tag = draw_tag(p.from);
    return p;
}

// Returns the oldest unmatched send, or receive, that fits.
static struct transfer *waiting(bool sends, struct path p) {
    for (int i = 0; i < pendings; i++) {
        struct transfer *t = pending[i];
        if (!t->matched && t->sends == sends && t->comm == p.comm && t->owner == (sends ? p.from : p.to) &&
            t->peer == (sends ? p.to : p.from) && (t->tag == p.tag || t->tag == MPI_ANY_TAG || p.tag == MPI_ANY_TAG))
            return t;
    }
    return NULL;
}

static void start(struct transfer t) {
    EXPECT(pendings < MOST_PENDING, true);
    struct transfer *kept = pending[pendings++] = malloc(sizeof t);
    *kept = t;
    begin(kept);
}

static void send_on(struct path p) {
    struct transfer *receive = waiting(false, p), t = plan_send(p.comm, p.from, p.to, p.tag, receive);
    if (receive)
        match(&t, receive);
    if (receive && one_in(2))
        perform(&t);
    else
        start(t);
}

static void draw_source(struct transfer *t) { t->any_source = (t->comm->one_way || t->tag >= SHARED_TAGS) && one_in(3); }

static void receive_on(struct path p) {
    if (one_in(5))
        p.tag = MPI_ANY_TAG;
    struct transfer *send = waiting(true, p), t = plan_receive(p.comm, p.from, p.to, p.tag, send);
    draw_source(&t);
    if (send)
        match(send, &t);
    if (send && one_in(8))
        probe(&t);
    if (send && one_in(2))
        perform(&t);
    else
        start(t);
}

// Mostly it answers something that waits.
static struct path path_for(bool sends) {
    int first = below(pendings + 1);
    for (int i = one_in(3) ? pendings : 0; i < pendings; i++) {
        const struct transfer *t = pending[(first + i) % pendings];
        if (!t->matched && t->sends != sends)
            return path_of(t);
    }
    return draw_path();
}

static void make_room(void) {
    if (pendings > MOST_PENDING / 2 - 2 * LONGEST_FLOOD)
        complete_all();
}

void send_one(void) {
    make_room();
    send_on(path_for(true));
}

void receive_one(void) {
    make_room();
    receive_on(path_for(false));
}

// Gives every transfer on the communicator its match.
void pair_all(const struct comm *c) {
    for (int i = 0; i < pendings; i++)
        while (pending[i]->comm == c && !pending[i]->matched)
            (pending[i]->sends ? receive_on : send_on)(path_of(pending[i]));
}

static void detach(struct transfer *t) {
    detached[detacheds++] = t->memory;
    if (t->owner == rank)
        MUST(MPI_Request_free(&t->request));
    free(t);
}

void free_detached(void) {
    while (detacheds)
        free(detached[--detacheds]);
}

static void complete_at(int owner, int one_of) {
    struct transfer *list[MOST_PENDING];
    int n = 0, left = 0;
    for (int i = 0; i < pendings; i++) {
        struct transfer *t = pending[i];
        if (t->owner != owner || !t->matched || !one_in(one_of))
            pending[left++] = t;
        else if (t->sends && detacheds < LENGTH(detached) && one_in(30))
            detach(t);
        else
            list[n++] = t;
    }
    pendings = left;
    complete(list, n);
    while (n)
        free(list[--n]);
}

void complete_some(void) {
    int owner = below(size);
    complete_at(owner, PICK(1, 1, 2, 4));
}

void complete_all(void) {
    for (int i = 0; i < COMMS; i++)
        pair_all(&comms[i]);
    for (int owner = 0; owner < size; owner++)
        complete_at(owner, 1);
}

// Both sides block, so a receive may wait for a message that is not sent yet.
void ping_pong(void) {
    struct path p = draw_path();
    for (int turns = 1 + below(8); turns > 0 && p.from != p.to && !waiting(true, p) && !waiting(false, p); turns--) {
        struct transfer send = plan_send(p.comm, p.from, p.to, p.tag, NULL), receive = plan_receive(p.comm, p.from, p.to, p.tag, &send);
        draw_source(&receive);
        match(&send, &receive);
        perform(&send);
        perform(&receive);
        if (!p.comm->one_way)
            p = (struct path){p.comm, p.to, p.from, draw_tag(p.to)};
    }
}

// Enough to fill a ring, use up credit, and make the tables of requests grow.
void flood(void) {
    make_room();
    struct path p = draw_path();
    int n = LONGEST_FLOOD / PICK(1, 2, 8), count = PICK(8, 32, 200, 4096, 4096) / p.comm->unit;
    for (int i = one_in(3) ? 0 : n; i < n; i++) {
        struct transfer t = plan_receive(p.comm, p.from, p.to, p.tag, NULL), *send = waiting(true, p);
        t.count = count;
        if (send)
            match(send, &t);
        start(t);
    }
    dawdle(p.to);
    for (int i = 0; i < n; i++) {
        struct transfer t = plan_send(p.comm, p.from, p.to, p.tag, NULL), *receive = waiting(false, p);
        if (!one_in(50))
            t.count = count, t.shape = PLAIN;
        if (receive)
            match(&t, receive);
        start(t);
    }
    if (one_in(2))
        pair_all(p.comm);
}
