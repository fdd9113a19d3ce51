/* See lane.h. Everything here works on structures that Go owns, by Go's rules,
 * and leaves whatever is unusual to Go before it changes anything. */
#include "lane.h"

#include <pthread.h>
#include <string.h>

#include "crossing.h"
#include "lane_engine.h"

#define HANDLE_INDEX ((1u << 26) - 1)
#define REQUEST_BITS (1u << 31 | MPI_REQUEST_NULL)

static struct state lane;

/* A forked child shares the parent's rings, and must not touch them. */
static void close_in_child(void) { lane.engine = NULL; }

void *gompi_lane_state(void)
{
    pthread_atfork(NULL, NULL, close_in_child);
    return &lane;
}

INLINE struct owner_word *owner(void) { return lane.owner; }

INLINE int leave(int result)
{
    if (!UNLIKELY(lane.threads))
        PUBLISH(&owner()->in_lane, 0);
    else if (__atomic_exchange_n(&owner()->lock, UNLOCKED, __ATOMIC_RELEASE) == WANTED)
        syscall(SYS_futex, &owner()->lock, FUTEX_WAKE, 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    gompi_inside = 0;
    return result;
}

/* Takes the engine. With one thread in MPI that needs no atomic instruction,
 * which would wait for the last message's cache line; see ch3.OwnerWord. */
INLINE struct engine *enter(void)
{
    struct engine *e = lane.engine;
    if (UNLIKELY(!e || gompi_inside))
        return NULL;
    gompi_inside = 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (UNLIKELY(lane.threads)) {
        uint32_t unlocked = UNLOCKED;
        if (!__atomic_compare_exchange_n(&owner()->lock, &unlocked, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            gompi_inside = 0;
            return NULL;
        }
    } else {
        __atomic_store_n(&owner()->in_lane, 1, __ATOMIC_RELAXED);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        if (UNLIKELY(LOAD(&owner()->lock) != UNLOCKED))
            return leave(0), NULL;
    }
    /* Only Go wakes other threads whose requests complete. */
    return UNLIKELY(e->waiters) ? (leave(0), NULL) : e;
}

/* As lane.slot in Go, but any slot will do for a handle that has none. */
INLINE unsigned slot_of(int handle) { return handle >= 0 ? handle & 0xff : 256 + (handle & (LANE_SLOTS - 1)); }

INLINE const struct comm *find_comm(MPI_Comm handle)
{
    const struct comm *c = &lane.comms[slot_of(handle)];
    return c->handle == handle && handle ? c : NULL;
}

/* One side of a transfer, with its arguments checked. */
struct transfer {
    void *buf;
    int64_t size;
    struct key key;
    int peer; /* -1 for any */
};

INLINE bool describe_buffer(struct transfer *t, const void *buf, MPI_Count count, MPI_Datatype handle)
{
    const struct datatype *d = &lane.datatypes[slot_of(handle)];
    t->buf = (void *)buf;
    t->size = (int64_t)(uint32_t)count * d->size;
    /* The first comparison of buf catches NULL and MPI_IN_PLACE. */
    return d->handle == handle && handle && (uint64_t)count <= INT_MAX && ((uintptr_t)buf + 1 > 1 || count == 0);
}

INLINE bool describe_send(struct transfer *t, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                          const struct comm *c)
{
    if (!c || (unsigned)dest >= (unsigned)c->size || tag < 0)
        return false;
    t->key = (struct key){c->context, c->rank, tag};
    t->peer = c->first + dest * c->stride;
    return describe_buffer(t, buf, count, datatype);
}

/* Fails also if the message may be waiting already. */
INLINE bool describe_receive(const struct engine *e, struct transfer *t, void *buf, MPI_Count count, MPI_Datatype datatype,
                             int source, int tag, const struct comm *c)
{
    if (!c || ((unsigned)source >= (unsigned)c->size && source != MPI_ANY_SOURCE) || (tag < 0 && tag != MPI_ANY_TAG))
        return false;
    t->key = (struct key){c->context, source, tag};
    t->peer = source == MPI_ANY_SOURCE ? -1 : c->first + source * c->stride;
    return describe_buffer(t, buf, count, datatype) && !e->failures && !unexpected_may_match(e, t->key);
}

/* Most messages here are a number or two, for which calling memcpy is the larger part. */
INLINE void copy(void *to, const void *from, int64_t size)
{
    if (size >= 8 && size <= 16) {
        memcpy(to, from, 8);
        memcpy((char *)to + size - 8, (const char *)from + size - 8, 8);
    } else if (size) {
        memcpy(to, from, size);
    }
}

INLINE struct account *send_whole(struct engine *e, const struct transfer *t)
{
    struct account *a = table_at(&e->accounts, t->peer);
    struct outlet *outlet = a->outlet;
    if (UNLIKELY(!outlet || t->size > WHOLE_LIMIT || t->size > e->eager_limit || a->spent + t->size > e->credit))
        return NULL;
    struct header *header = ring_reserve(&outlet->writer, sizeof *header + t->size);
    if (UNLIKELY(!header))
        return NULL;
    copy(header + 1, t->buf, t->size);
    *header = (struct header){.kind = PACKET_WHOLE, .key = t->key};
    ring_commit(&outlet->writer, sizeof *header + t->size);
    a->spent += t->size;
    a->sent++;
    event_signal(outlet->arrival);
    return a;
}

enum progress { NOTHING, MOVED, RECEIVED, NEEDS_GO };

/* Delivers a ring's next frame to a posted receive, or else to the blocking
 * receive "last", which is never queued: it comes after all that are. */
INLINE enum progress deliver(struct engine *e, struct reader *ring, struct transfer *last)
{
    uint64_t length;
    const struct header *header = ring_peek(ring, &length);
    if (!header)
        return NOTHING;
    struct account *a = table_at(&e->accounts, ring->peer);
    struct key key = header->key;
    int64_t size = length - sizeof *header;
    if (UNLIKELY(header->kind != PACKET_WHOLE || header->request || a->owed + size > e->credit >> 2 ||
                 LOAD(&ring_control(ring->frames)->writer_asleep)))
        return NEEDS_GO;
    uint32_t id = posted_find(e, key);
    if (id) {
        struct request *r = table_at(&e->records, id);
        if (UNLIKELY(r->extra || r->flags || size > r->size))
            return NEEDS_GO;
        posted_remove(e, &r->entry);
        copy(r->addr, header + 1, size);
        r->entry.key = key;
        r->total = size;
        r->peer = ring->peer;
        r->state = STATE_DONE;
    } else if (last && size <= last->size && same_key(pattern_blank(pattern_of(last->key), key), last->key)) {
        copy(last->buf, header + 1, size);
        last->key = key;
        last->size = size;
    } else {
        return NEEDS_GO;
    }
    a->received++;
    a->owed += size;
    ring_release(ring, length);
    return id ? MOVED : RECEIVED;
}

/* Delivers at most one frame. The rings take turns, so that none starves. */
INLINE enum progress poll_rings(struct engine *e, struct transfer *last)
{
    struct inbox *inbox = e->inbox;
    if (UNLIKELY(e->backlog || LOAD((uint64_t *)inbox->bell)))
        return NEEDS_GO;
    for (int64_t left = inbox->count; left > 0; left--) {
        inbox->turn = inbox->turn + 1 < inbox->count ? inbox->turn + 1 : 0;
        enum progress p = deliver(e, &inbox->readers[inbox->turn], last);
        if (p != NOTHING)
            return p;
    }
    return NOTHING;
}

/* Waits until r is done or, without r, until "last" has its message. Yielding
 * and sleeping are Go's, so this gives up after a while. */
INLINE bool spin(struct engine *e, const struct request *r, struct transfer *last)
{
    for (int64_t idle = 0; !r || r->state != STATE_DONE;) {
        enum progress p = poll_rings(e, last);
        if (p == RECEIVED)
            break;
        if (p == NEEDS_GO || (p == NOTHING && (++idle > e->spins || LOAD(&owner()->lock) == WANTED)))
            return false;
        if (p == NOTHING)
            spin_pause();
    }
    return true;
}

INLINE void set_status(MPI_Status *status, int source, int tag, int64_t bytes)
{
    status->count_lo = (int)bytes;
    status->count_hi_and_cancelled = (int)(bytes >> 32 << 1);
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
}

INLINE bool receive(struct engine *e, struct transfer *t, MPI_Status *status)
{
    if (!spin(e, NULL, t))
        return false;
    if (status != MPI_STATUS_IGNORE)
        set_status(status, t->key.source, t->key.tag, t->size);
    return true;
}

INLINE struct request *new_request(struct engine *e, uint8_t kind, const struct transfer *t, MPI_Request *handle)
{
    uint32_t id = table_take(&e->records);
    struct request *r = table_at(&e->records, id);
    *handle = (MPI_Request)(REQUEST_BITS | id);
    r->entry.key = t->key;
    r->addr = t->buf;
    r->size = t->size;
    r->total = r->moved = 0;
    r->peer = t->peer;
    r->extra = 0;
    r->kind = kind;
    r->state = STATE_DONE;
    r->flags = r->failure = 0;
    return r;
}

int gompi_lane_send(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    struct transfer t;
    struct engine *e = enter();
    return e && leave(describe_send(&t, buf, count, datatype, dest, tag, find_comm(comm)) && send_whole(e, &t));
}

int gompi_lane_isend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    struct transfer t;
    struct engine *e = enter();
    if (!e)
        return 0;
    if (!request || !e->records.free || !describe_send(&t, buf, count, datatype, dest, tag, find_comm(comm)))
        return leave(0);
    const struct account *a = send_whole(e, &t);
    if (a)
        new_request(e, KIND_SEND, &t, request)->sequence = a->sent;
    return leave(a != NULL);
}

int gompi_lane_recv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                    MPI_Status *status)
{
    struct transfer t;
    struct engine *e = enter();
    return e && leave(status && describe_receive(e, &t, buf, count, datatype, source, tag, find_comm(comm)) &&
                      receive(e, &t, status));
}

int gompi_lane_irecv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    struct transfer t;
    struct engine *e = enter();
    if (!e)
        return 0;
    if (!request || !e->records.free || !posted_has_room(e) ||
        !describe_receive(e, &t, buf, count, datatype, source, tag, find_comm(comm)))
        return leave(0);
    struct request *r = new_request(e, KIND_RECEIVE, &t, request);
    r->state = STATE_POSTED;
    posted_add(e, *request & HANDLE_INDEX, &r->entry);
    return leave(1);
}

int gompi_lane_sendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int *dest, int sendtag,
                        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                        MPI_Comm comm, MPI_Status *status)
{
    struct transfer out, in;
    struct engine *e = enter();
    if (!e)
        return 0;
    const struct comm *c = find_comm(comm);
    if (!status || !describe_send(&out, sendbuf, sendcount, sendtype, *dest, sendtag, c) ||
        !describe_receive(e, &in, recvbuf, recvcount, recvtype, source, recvtag, c) || !send_whole(e, &out))
        return leave(0);
    *dest = MPI_PROC_NULL;
    return leave(receive(e, &in, status));
}

/* Returns a plain send or receive that has met nothing unusual so far. */
INLINE struct request *find_request(const struct engine *e, MPI_Request handle)
{
    uint32_t id = (uint32_t)handle ^ REQUEST_BITS;
    if (id - 1 >= e->records.len - 1 || !e->records.len)
        return NULL;
    struct request *r = table_at(&e->records, id);
    bool plain = r->kind == KIND_SEND || r->kind == KIND_RECEIVE;
    return plain && !r->failure && !(r->flags & (FLAG_DETACHED | FLAG_CANCELLED)) ? r : NULL;
}

INLINE void finish(struct engine *e, struct request *r, MPI_Request *handle, MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE && r->kind == KIND_RECEIVE)
        set_status(status, r->entry.key.source, r->entry.key.tag, r->total);
    else if (status != MPI_STATUS_IGNORE)
        set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    r->kind = KIND_UNUSED;
    table_give(&e->records, *handle & HANDLE_INDEX);
    *handle = MPI_REQUEST_NULL;
}

/* Frees no request until all are done, so that Go can still take over. */
int gompi_lane_waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    struct engine *e = count > 0 && requests && statuses ? enter() : NULL;
    if (!e)
        return 0;
    bool ignore = statuses == MPI_STATUSES_IGNORE;
    for (int i = 0; i < count; i++) {
        const struct request *r = find_request(e, requests[i]);
        if (r ? !spin(e, r, NULL) : !ignore || requests[i] != MPI_REQUEST_NULL)
            return leave(0);
    }
    for (int i = 0; i < count; i++) {
        if (requests[i] == MPI_REQUEST_NULL)
            continue;
        struct request *r = table_at(&e->records, requests[i] & HANDLE_INDEX);
        if (UNLIKELY(r->kind == KIND_UNUSED)) /* it is in the array twice */
            return leave(0);
        finish(e, r, &requests[i], ignore ? MPI_STATUS_IGNORE : &statuses[i]);
    }
    return leave(1);
}

int gompi_lane_test(MPI_Request *request, int *flag, MPI_Status *status)
{
    struct engine *e = request && flag && status ? enter() : NULL;
    if (!e)
        return 0;
    struct request *r = find_request(e, *request);
    enum progress p = MOVED;
    while (r && r->state != STATE_DONE && p == MOVED)
        p = poll_rings(e, NULL);
    /* A rank that may not spin yields after a test that finds nothing. */
    if (!r || p == NEEDS_GO || (p == NOTHING && !e->spins))
        return leave(0);
    if ((*flag = p == MOVED))
        finish(e, r, request, status);
    return leave(1);
}

/* A communicator does not change while the program may use it, so these need no lock. */

int gompi_lane_comm_rank(MPI_Comm comm, int *rank)
{
    const struct comm *c = lane.engine && rank ? find_comm(comm) : NULL;
    if (c)
        *rank = c->rank;
    return c != NULL;
}

int gompi_lane_comm_size(MPI_Comm comm, int *size)
{
    const struct comm *c = lane.engine && size ? find_comm(comm) : NULL;
    if (c)
        *size = c->local;
    return c != NULL;
}
