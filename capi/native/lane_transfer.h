/* How the fast lane takes the engine, sends and receives: the simple cases of
 * impl/ch3, by its rules. Whatever is unusual is left to Go, unchanged. */
#ifndef GOMPI_LANE_TRANSFER_H
#define GOMPI_LANE_TRANSFER_H

#include <sched.h>
#include <string.h>
#include <time.h>

#include "crossing.h"
#include "lane_engine.h"

extern __attribute__((visibility("hidden"))) struct state gompi_lane;

INLINE struct owner_word *owner(void) { return gompi_lane.owner; }

INLINE int leave(int result)
{
    if (!UNLIKELY(gompi_lane.threads))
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
    struct engine *e = gompi_lane.engine;
    if (UNLIKELY(!e || gompi_inside))
        return NULL;
    gompi_inside = 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (UNLIKELY(gompi_lane.threads)) {
        uint32_t unlocked = UNLOCKED;
        if (!__atomic_compare_exchange_n(&owner()->lock, &unlocked, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            gompi_inside = 0;
            return NULL;
        }
    } else {
        __atomic_store_n(&owner()->in_lane, 1, __ATOMIC_RELAXED);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        /* A new session may have turned locking on since the look above. */
        if (UNLIKELY(LOAD(&owner()->lock) != UNLOCKED || LOAD(&gompi_lane.threads))) {
            PUBLISH(&owner()->in_lane, 0);
            gompi_inside = 0;
            return NULL;
        }
    }
    /* Only Go wakes other threads whose requests complete, and knows which peers have failed. */
    return UNLIKELY(e->waiters | e->failures) ? (leave(0), NULL) : e;
}

/* As lane.slot in Go, but any slot will do for a handle that has none. */
INLINE unsigned slot_of(int handle) { return handle >= 0 ? handle & 0xff : 256 + (handle & (LANE_SLOTS - 1)); }

INLINE const struct comm *find_comm(MPI_Comm handle)
{
    const struct comm *c = &gompi_lane.comms[slot_of(handle)];
    return c->handle == handle && handle ? c : NULL;
}

INLINE const struct datatype *find_datatype(MPI_Datatype handle)
{
    const struct datatype *d = &gompi_lane.datatypes[slot_of(handle)];
    return d->handle == handle && handle ? d : NULL;
}

/* One side of a transfer, with its arguments checked. */
struct transfer {
    void *buf;
    int64_t size;
    int64_t least; /* a shorter message is left to Go */
    struct key key;
    int peer; /* -1 for any */
};

INLINE bool describe_buffer(struct transfer *t, const void *buf, MPI_Count count, MPI_Datatype handle)
{
    const struct datatype *d = find_datatype(handle);
    if (UNLIKELY(!d))
        return false;
    t->buf = (void *)buf;
    t->least = 0;
    t->size = (int64_t)(uint32_t)count * d->size;
    /* The first comparison of buf catches NULL and MPI_IN_PLACE. */
    return (uint64_t)count <= INT_MAX && ((uintptr_t)buf + 1 > 1 || count == 0);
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

INLINE bool describe_receive(struct transfer *t, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                             const struct comm *c)
{
    if (!c || ((unsigned)source >= (unsigned)c->size && source != MPI_ANY_SOURCE) || (tag < 0 && tag != MPI_ANY_TAG))
        return false;
    t->key = (struct key){c->context, source, tag};
    t->peer = source == MPI_ANY_SOURCE ? -1 : c->first + source * c->stride;
    return describe_buffer(t, buf, count, datatype);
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

enum outcome { NOTHING, MOVED, RECEIVED, NEEDS_GO };

INLINE bool credit_is_due(const struct engine *e, const struct account *a, int64_t size) { return a->owed + size > e->credit >> 2; }
INLINE bool fits(const struct transfer *t, int64_t size) { return size <= t->size && size >= t->least; }

INLINE void fill(struct transfer *t, struct key key, const void *data, int64_t size)
{
    copy(t->buf, data, size);
    t->key = key;
    t->size = size;
}

/* Queues a tiny message that no receive wants yet. */
static inline bool keep(struct engine *e, int peer, struct account *a, const struct header *header, int64_t size)
{
    if (size > INLINE_BYTES || !e->records.free)
        return false;
    FOR_KEPT_PATTERNS(e, p)
        if (!index_has_room(&e->unexpected.indexes[p]))
            return false;
    uint32_t id = table_take(&e->records);
    struct request *m = table_at(&e->records, id);
    *m = (struct request){.entry = {.key = header->key, .order = ++e->unexpected.order},
                          .total = size, .peer = peer, .sequence = a->received + 1, .kind = KIND_MESSAGE};
    copy((char *)m + offsetof(struct request, addr), header + 1, size);
    FOR_KEPT_PATTERNS(e, p)
        index_add(e, &e->unexpected.indexes[p], p, id, &m->entry);
    return true;
}

/* Gives a receive its message if that is waiting already, and is tiny. */
INLINE enum outcome take_over(struct engine *e, struct transfer *t)
{
    if (!e->unexpected.indexes[0].count)
        return NOTHING;
    unsigned pattern = pattern_of(t->key);
    if (!unexpected_keeps(e, pattern))
        return NEEDS_GO;
    uint32_t id = index_find(e, &e->unexpected.indexes[pattern], pattern, t->key);
    if (!id)
        return NOTHING;
    struct request *m = table_at(&e->records, id);
    struct account *a = table_at(&e->accounts, m->peer);
    if (m->total > INLINE_BYTES || m->flags || m->remote_id || m->peer == e->self || !fits(t, m->total) ||
        credit_is_due(e, a, m->total))
        return NEEDS_GO;
    FOR_KEPT_PATTERNS(e, p)
        index_remove(e, &e->unexpected.indexes[p], p, &m->entry);
    fill(t, m->entry.key, (char *)m + offsetof(struct request, addr), m->total);
    a->owed += m->total;
    m->kind = KIND_UNUSED;
    table_give(&e->records, id);
    return RECEIVED;
}

/* Delivers a ring's next frame to a posted receive, or else to the blocking
 * receive "last", which is never queued: it comes after all that are. */
INLINE enum outcome deliver(struct engine *e, struct reader *ring, struct transfer *last)
{
    uint64_t length;
    const struct header *header = ring_peek(ring, &length);
    if (!header)
        return NOTHING;
    struct account *a = table_at(&e->accounts, ring->peer);
    struct key key = header->key;
    int64_t size = length - sizeof *header;
    if (UNLIKELY(header->kind != PACKET_WHOLE || header->request || credit_is_due(e, a, size) ||
                 LOAD(&ring_control(ring->frames)->writer_asleep)))
        return NEEDS_GO;
    enum outcome result = MOVED;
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
        a->owed += size;
    } else if (last && same_key(pattern_blank(pattern_of(last->key), key), last->key)) {
        if (UNLIKELY(!fits(last, size)))
            return NEEDS_GO;
        fill(last, key, header + 1, size);
        a->owed += size;
        result = RECEIVED;
    } else if (!keep(e, ring->peer, a, header, size)) {
        return NEEDS_GO;
    }
    a->received++;
    ring_release(ring, length);
    return result;
}

/* Delivers at most one frame. The rings take turns, so that none starves. */
INLINE enum outcome poll_rings(struct engine *e, struct transfer *last)
{
    struct inbox *inbox = e->inbox;
    if (UNLIKELY(e->backlog || LOAD((uint64_t *)inbox->bell)))
        return NEEDS_GO;
    for (int64_t left = inbox->count; left > 0; left--) {
        inbox->turn = inbox->turn + 1 < inbox->count ? inbox->turn + 1 : 0;
        enum outcome p = deliver(e, &inbox->readers[inbox->turn], last);
        if (p != NOTHING)
            return p;
    }
    return NOTHING;
}

static inline int64_t nanoseconds(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return t.tv_sec * 1000000000 + t.tv_nsec;
}

/* Fails while sleeping is the better way to wait. */
static inline bool yield(struct engine *e)
{
    if (e->sleeps)
        return false;
    int64_t start = nanoseconds();
    sched_yield();
    if (nanoseconds() - start > SLOW_YIELD)
        e->sleeps = SLEEPS_AFTER_SLOW_YIELD;
    return true;
}

/* Waits until r is done or, without r, until "last" has its message. Long
 * waits are Go's, so this gives up after a while. */
INLINE bool spin(struct engine *e, const struct request *r, struct transfer *last)
{
    for (int64_t idle = 0; !r || r->state != STATE_DONE;) {
        enum outcome p = poll_rings(e, last);
        if (p == RECEIVED)
            break;
        if (p == NEEDS_GO || (p == NOTHING && (++idle > e->spins + e->yields || LOAD(&owner()->lock) == WANTED)))
            return false;
        if (p == NOTHING && idle <= e->spins)
            spin_pause();
        else if (p == NOTHING && !yield(e))
            return false;
    }
    return true;
}

INLINE bool receive_whole(struct engine *e, struct transfer *t)
{
    enum outcome p = take_over(e, t);
    return p == RECEIVED || (p == NOTHING && spin(e, NULL, t));
}

#endif
