/* The device's structures as the fast lane uses them. Each function does what
 * its namesake in impl/mem, impl/ch3/ring or impl/ch3/match does. */
#ifndef GOMPI_LANE_ENGINE_H
#define GOMPI_LANE_ENGINE_H

#include <limits.h>
#include <linux/futex.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "lane_layout.h"
#include "mpi.h"

#define INLINE static inline __attribute__((always_inline))
#define APART static __attribute__((noinline, unused)) /* so that its callers keep their values in registers */
#define UNLIKELY(x) __builtin_expect(!!(x), 0)
#define LOAD(p) __atomic_load_n(p, __ATOMIC_ACQUIRE)
#define PUBLISH(p, v) __atomic_store_n(p, v, __ATOMIC_RELEASE)

INLINE void spin_pause(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("yield");
#endif
}

INLINE void *table_at(const struct table *t, uint32_t index)
{
    return ((char **)t->chunks)[index >> CHUNK_SHIFT] + (index & ((1 << CHUNK_SHIFT) - 1)) * RECORD_BYTES;
}

/* The table must have a free record. */
INLINE uint32_t table_take(struct table *t)
{
    uint32_t index = t->free;
    t->free = *(uint32_t *)table_at(t, index);
    return index;
}

INLINE void table_give(struct table *t, uint32_t index)
{
    *(uint32_t *)table_at(t, index) = t->free;
    t->free = index;
}

INLINE void event_signal(uint32_t *event)
{
    uint32_t word = LOAD(event);
    if (UNLIKELY(word & 1) && __atomic_compare_exchange_n(event, &word, word + 1, false, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
        syscall(SYS_futex, event, FUTEX_WAKE, INT_MAX);
}

INLINE uint64_t ring_span(uint64_t length) { return (length + PREFIX_BYTES + LINE_BYTES - 1) & -(uint64_t)LINE_BYTES; }
INLINE uint32_t ring_stamp(uint64_t position) { return position / LINE_BYTES + 1; }
INLINE struct control *ring_control(void *frames) { return (struct control *)((char *)frames - CONTROL_BYTES); }

INLINE uint64_t *ring_prefix(void *frames, uint64_t mask, uint64_t position)
{
    return (uint64_t *)((char *)frames + (position & mask));
}

INLINE void *ring_reserve(struct writer *w, uint64_t length)
{
    uint64_t end = w->tail + ring_span(length);
    if (UNLIKELY(end > w->limit) && end > (w->limit = LOAD(&ring_control(w->frames)->head) + w->mask + 1))
        return NULL;
    return ring_prefix(w->frames, w->mask, w->tail) + 1;
}

INLINE void ring_commit(struct writer *w, uint64_t length)
{
    uint64_t tail = w->tail, next = tail + ring_span(length);
    uint64_t *stale = ring_prefix(w->frames, w->mask, next);
    if (UNLIKELY((uint32_t)LOAD(stale) == ring_stamp(next)))
        PUBLISH(stale, ~ring_stamp(next));
    PUBLISH(ring_prefix(w->frames, w->mask, tail), length << 32 | ring_stamp(tail));
    w->tail = next;
}

INLINE void *ring_peek(const struct reader *r, uint64_t *length)
{
    uint64_t *at = ring_prefix(r->frames, r->mask, r->head), prefix = LOAD(at);
    *length = prefix >> 32;
    return (uint32_t)prefix == ring_stamp(r->head) ? at + 1 : NULL;
}

/* Waking a writer is Go's job, so the caller has seen that none sleeps. */
INLINE void ring_release(struct reader *r, uint64_t length)
{
    r->head += ring_span(length);
    PUBLISH(&ring_control(r->frames)->head, r->head);
}

INLINE unsigned pattern_of(struct key k)
{
    return (k.source == MPI_ANY_SOURCE ? PATTERN_ANY_SOURCE : 0) | (k.tag == MPI_ANY_TAG ? PATTERN_ANY_TAG : 0);
}

INLINE struct key pattern_blank(unsigned pattern, struct key k)
{
    if (pattern & PATTERN_ANY_SOURCE)
        k.source = MPI_ANY_SOURCE;
    if (pattern & PATTERN_ANY_TAG)
        k.tag = MPI_ANY_TAG;
    return k;
}

INLINE bool same_key(struct key a, struct key b) { return a.context == b.context && a.source == b.source && a.tag == b.tag; }

INLINE struct bucket *index_bucket(const struct index *x, struct key k)
{
    uint64_t mixed = (k.context ^ (uint64_t)(uint32_t)k.source << 32 ^ (uint32_t)k.tag >> 4) * HASH_FACTOR;
    return (struct bucket *)x->buckets + (((uint32_t)(mixed >> 32) + (uint32_t)k.tag) & x->mask);
}

INLINE struct entry *entry_at(const struct engine *e, uint32_t id) { return table_at(&e->records, id); }

/* The index must not be empty. */
INLINE uint32_t index_find(const struct engine *e, const struct index *x, unsigned pattern, struct key k)
{
    uint32_t id = index_bucket(x, k)->head;
    while (id && !same_key(pattern_blank(pattern, entry_at(e, id)->key), k))
        id = entry_at(e, id)->links[pattern].next;
    return id;
}

INLINE bool index_has_room(const struct index *x) { return x->count < x->mask; }

INLINE void index_add(const struct engine *e, struct index *x, unsigned pattern, uint32_t id, struct entry *entry)
{
    struct bucket *b = index_bucket(x, pattern_blank(pattern, entry->key));
    entry->links[pattern] = (struct link){.prev = b->tail};
    *(b->tail ? &entry_at(e, b->tail)->links[pattern].next : &b->head) = id;
    b->tail = id;
    x->count++;
}

INLINE void index_remove(const struct engine *e, struct index *x, unsigned pattern, const struct entry *entry)
{
    struct bucket *b = index_bucket(x, pattern_blank(pattern, entry->key));
    struct link at = entry->links[pattern];
    *(at.prev ? &entry_at(e, at.prev)->links[pattern].next : &b->head) = at.next;
    *(at.next ? &entry_at(e, at.next)->links[pattern].prev : &b->tail) = at.prev;
    x->count--;
}

INLINE bool unexpected_keeps(const struct engine *e, unsigned pattern) { return (e->unexpected.wildcards | 1) >> pattern & 1; }

#define FOR_KEPT_PATTERNS(e, p) \
    for (unsigned p = 0; p < PATTERNS; p++) \
        if (unexpected_keeps(e, p))

INLINE void posted_add(struct engine *e, uint32_t id, struct entry *entry)
{
    index_add(e, &e->posted.index, 0, id, entry);
    entry->order = ++e->posted.order;
    e->posted.waiting[pattern_of(entry->key)]++;
}

APART uint32_t posted_find_among_wildcards(const struct engine *e, struct key message)
{
    const struct posted *q = &e->posted;
    uint32_t first = 0;
    for (unsigned pattern = 0; pattern < PATTERNS; pattern++) {
        uint32_t id = q->waiting[pattern] ? index_find(e, &q->index, 0, pattern_blank(pattern, message)) : 0;
        if (id && (!first || entry_at(e, id)->order < entry_at(e, first)->order))
            first = id;
    }
    return first;
}

INLINE uint32_t posted_find(const struct engine *e, struct key message)
{
    const struct posted *q = &e->posted;
    if (q->index.count != q->waiting[0])
        return posted_find_among_wildcards(e, message);
    return q->index.count ? index_find(e, &q->index, 0, message) : 0;
}

INLINE void posted_remove(struct engine *e, const struct entry *entry)
{
    index_remove(e, &e->posted.index, 0, entry);
    e->posted.waiting[pattern_of(entry->key)]--;
}

#endif
