/* How the fast lane matches, receives and waits: the simple cases of impl/ch3, by
 * its rules. Whatever is unusual is left to Go, unchanged. */
#ifndef GOMPI_LANE_RECEIVE_H
#define GOMPI_LANE_RECEIVE_H

#include <sched.h>
#include <time.h>

#include "lane_copy.h"
#include "lane_transfer.h"

INLINE struct request *new_request(struct engine *e, uint8_t kind, const struct transfer *t, uint32_t *id)
{
    struct request *r = table_at(&e->records, *id = table_take(&e->records));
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

enum outcome { NOTHING, MOVED, RECEIVED, NEEDS_GO };

INLINE bool credit_is_due(const struct engine *e, const struct account *a, int64_t size) { return a->owed + size > e->credit >> 2; }
INLINE bool fits(const struct transfer *t, int64_t size) { return size <= t->size && size >= t->least; }

INLINE bool wants(const struct transfer *t, struct key key) { return t && same_key(pattern_blank(pattern_of(t->key), key), t->key); }
INLINE bool is_plain(const struct request *r) { return r->kind == KIND_RECEIVE && !(r->extra | r->flags | r->failure); }

INLINE void fill(struct transfer *t, struct key key, const void *data, int64_t size)
{
    copy(t->buf, data, size);
    t->key = key;
    t->size = size;
}

/* As Engine.spares in Go, for a message that is too long for its record. */
INLINE void **spares(struct engine *e, int64_t size) { return &e->spares[64 - __builtin_clzll(size - 1)]; }
INLINE void *payload(struct request *m) { return m->total > INLINE_BYTES ? m->addr : (char *)m + offsetof(struct request, addr); }

/* Queues a message that no receive wants yet. */
APART bool keep(struct engine *e, int peer, struct account *a, const struct header *header, int64_t size)
{
    if ((size > INLINE_BYTES && !*spares(e, size)) || !e->records.free)
        return false;
    FOR_KEPT_PATTERNS(e, p)
        if (!index_has_room(&e->unexpected.indexes[p]))
            return false;
    uint32_t id = table_take(&e->records);
    struct request *m = table_at(&e->records, id);
    *m = (struct request){.entry = {.key = header->key, .order = ++e->unexpected.order},
                          .total = size, .peer = peer, .sequence = a->received + 1, .kind = KIND_MESSAGE};
    if (size > INLINE_BYTES) {
        m->addr = *spares(e, m->size = size);
        *spares(e, size) = *(void **)m->addr;
    }
    copy(payload(m), header + 1, size);
    FOR_KEPT_PATTERNS(e, p)
        index_add(e, &e->unexpected.indexes[p], p, id, &m->entry);
    return true;
}

/* Gives a receive its message if that is waiting already, and is short. */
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
    if (m->total > WHOLE_LIMIT || m->state != STATE_DONE || m->flags || m->remote_id || m->peer == e->self || !fits(t, m->total) ||
        credit_is_due(e, a, m->total))
        return NEEDS_GO;
    FOR_KEPT_PATTERNS(e, p)
        index_remove(e, &e->unexpected.indexes[p], p, &m->entry);
    fill(t, m->entry.key, payload(m), m->total);
    if (m->total > INLINE_BYTES) {
        *(void **)m->addr = *spares(e, m->total);
        *spares(e, m->total) = m->addr;
    }
    a->owed += m->total;
    m->kind = KIND_UNUSED;
    table_give(&e->records, id);
    return RECEIVED;
}

/* Receives all the parts of a collective's block. They stay in the ring until the last has come, so that Go can start over. */
APART enum outcome receive_block(struct engine *e, struct reader *ring, struct transfer *t)
{
    struct reader ahead = *ring;
    for (int64_t moved = 0, idle = 0; moved < t->size;) {
        uint64_t length;
        const struct packet *part = ring_peek(&ahead, &length);
        if (part ? moved && part->header.kind != PACKET_MORE : ++idle > e->spins)
            return NEEDS_GO;
        if (!part) {
            spin_pause();
            continue;
        }
        copy_foreign((char *)t->buf + moved, (const char *)(part + 1), length - sizeof *part);
        moved += length - sizeof *part;
        ahead.head += ring_span(length);
    }
    if (LOAD(&ring_control(ring->frames)->writer_asleep))
        return NEEDS_GO;
    struct account *a = table_at(&e->accounts, ring->peer);
    a->owed += t->size;
    a->received++;
    PUBLISH(&ring_control(ring->frames)->head, ring->head = ahead.head);
    return RECEIVED;
}

/* Whether a later step of the collective that "last" is part of, or the next collective, will take a message from its ring. */
INLINE bool comes_later(const struct transfer *last, const struct reader *ring, struct key key)
{
    return last && last->least && key.context == last->key.context && ring->peer != last->peer;
}

/* Delivers a part of a message that has a receive. */
APART enum outcome deliver_part(struct engine *e, struct reader *ring, const struct packet *part, uint64_t length,
                                struct transfer *last)
{
    struct account *a = table_at(&e->accounts, ring->peer);
    bool first = part->header.kind == PACKET_FIRST;
    if (first ? credit_is_due(e, a, part->size) : part->header.kind != PACKET_MORE)
        return NEEDS_GO;
    uint32_t id = first ? posted_find(e, part->header.key) : a->inbound;
    bool unclaimed = first && !id;
    if (unclaimed && comes_later(last, ring, part->header.key))
        return NOTHING;
    if (unclaimed && wants(last, part->header.key) && fits(last, part->size) && e->records.free) {
        if (last->least)
            return receive_block(e, ring, last);
        new_request(e, KIND_RECEIVE, last, &id);
        last->begun = id;
    }
    struct request *r = id ? table_at(&e->records, id) : NULL;
    if (!r || !is_plain(r) || (first && part->size > r->size))
        return NEEDS_GO;
    if (first) {
        if (r->state == STATE_POSTED)
            posted_remove(e, &r->entry);
        r->entry.key = part->header.key;
        r->total = part->size;
        r->peer = ring->peer;
        a->owed += part->size;
        a->received++;
    }
    copy_foreign((char *)r->addr + r->moved, (const char *)(part + 1), length - sizeof *part);
    r->moved += length - sizeof *part;
    r->state = r->moved < r->total ? STATE_MOVING : STATE_DONE;
    a->inbound = r->moved < r->total ? id : 0;
    ring_release(ring, length);
    return last && last->begun ? RECEIVED : MOVED;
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
    if (UNLIKELY(header->request || LOAD(&ring_control(ring->frames)->writer_asleep)))
        return NEEDS_GO;
    if (UNLIKELY(header->kind != PACKET_WHOLE))
        return deliver_part(e, ring, (const struct packet *)header, length, last);
    if (UNLIKELY(credit_is_due(e, a, size)))
        return NEEDS_GO;
    enum outcome result = MOVED;
    uint32_t id = posted_find(e, key);
    if (id) {
        struct request *r = table_at(&e->records, id);
        if (UNLIKELY(!is_plain(r) || size > r->size))
            return NEEDS_GO;
        posted_remove(e, &r->entry);
        copy(r->addr, header + 1, size);
        r->entry.key = key;
        r->total = size;
        r->peer = ring->peer;
        r->state = STATE_DONE;
        a->owed += size;
    } else if (wants(last, key)) {
        if (UNLIKELY(!fits(last, size)))
            return NEEDS_GO;
        fill(last, key, header + 1, size);
        a->owed += size;
        result = RECEIVED;
    } else if (comes_later(last, ring, key)) {
        return NOTHING;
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
    if (UNLIKELY(e->networked)) {
        if (!e->lane_polls)
            return NEEDS_GO;
        e->lane_polls--;
    }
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
APART bool yield(struct engine *e)
{
    if (e->sleeps)
        return false;
    int64_t start = nanoseconds();
    sched_yield();
    if (nanoseconds() - start > SLOW_YIELD)
        e->sleeps = SLEEPS_AFTER_SLOW_YIELD;
    return true;
}

/* Only Go polls the network. */
INLINE bool may_be_remote(const struct engine *e, int peer)
{
    return UNLIKELY(e->networked) && (peer < 0 || ((const struct account *)table_at(&e->accounts, peer))->remote);
}

/* Waits until r is done or, without r, until "last" has its message or has begun. Long
 * waits are Go's, so this gives up after a while. It pauses so many times between two looks. */
INLINE bool spin(struct engine *e, const struct request *r, struct transfer *last, int pauses)
{
    for (int64_t idle = 0; !r || r->state != STATE_DONE;) {
        enum outcome p = poll_rings(e, last);
        if (p == RECEIVED)
            break;
        if (p == NOTHING && may_be_remote(e, r ? r->peer : last->peer))
            return false;
        if (p == NEEDS_GO || (p == NOTHING && (++idle > e->spins + e->yields || LOAD(&owner()->lock) == WANTED)))
            return false;
        if (p == NOTHING && idle <= e->spins) {
            for (int i = 0; i < pauses; i++)
                spin_pause();
            idle += pauses - 1;
        } else if (p == NOTHING && !yield(e)) {
            return false;
        }
    }
    return true;
}

INLINE bool receive_whole(struct engine *e, struct transfer *t)
{
    enum outcome p = take_over(e, t);
    return p == RECEIVED || (p == NOTHING && spin(e, NULL, t, 1));
}

#endif
