/* How the fast lane sends: the eager cases of impl/ch3, by its rules. */
#ifndef GOMPI_LANE_SEND_H
#define GOMPI_LANE_SEND_H

#include "lane_ahead.h"
#include "lane_copy.h"
#include "lane_transfer.h"

INLINE void send_cached(struct writer *w, const struct packet *head, const char *data, int64_t size)
{
    struct packet *part = ring_reserve(w, sizeof *part + size);
    __builtin_prefetch(ring_prefix(w->frames, w->mask, w->tail + ring_span(sizeof *part + size)));
    copy_long(part + 1, data, size);
    *part = *head;
    ring_commit(w, sizeof *part + size);
}

/* As Outlet.SendUncached. */
INLINE void send_uncached(struct writer *w, const struct packet *head, const char *data, int64_t size, struct chore beside)
{
    uint64_t *at = ring_prefix(w->frames, w->mask, w->tail), length = sizeof *head + size, next = w->tail + ring_span(length);
    stream_head(at, ~ring_stamp(w->tail), head);
    stream_head(ring_prefix(w->frames, w->mask, next), ~ring_stamp(next), head);
    copy_uncached((char *)at + LINE_BYTES, data, size, beside);
    stream_head(at, length << 32 | ring_stamp(w->tail), head);
    w->tail = next;
}

/* Sends all the parts of a message, or none. Their sizes are those of partBytes and uncachedPartBytes. */
APART bool send_parts(struct outlet *outlet, struct key key, const char *data, int64_t total, struct chore *chore)
{
    struct writer *w = &outlet->writer;
    int64_t most = total < 16 * WHOLE_LIMIT ? WHOLE_LIMIT : total / 8 & -WHOLE_LIMIT;
    if (outlet->distant)
        most = (total < LONG_UNCACHED ? 2 : 4) * WHOLE_LIMIT;
    if (most > w->max_frame - (int64_t)sizeof(struct packet))
        most = w->max_frame - sizeof(struct packet);
    if (w->tail >= outlet->gauge_at || !ring_reserve(w, total + (total / most + 2) * LINE_BYTES))
        return false;
    struct packet head = {.header = {.kind = PACKET_FIRST, .key = key}, .size = total};
    for (int64_t at = 0; at < total; at += most, head.header.kind = PACKET_MORE) {
        int64_t size = total - at < most ? total - at : most;
        if (!outlet->distant)
            send_cached(w, &head, data + at, size);
        else if (chore && chore->to)
            send_uncached(w, &head, data + at, size, (struct chore){chore->to + at, chore->from + at});
        else
            send_uncached(w, &head, data + at, size, (struct chore){0});
    }
    if (chore && outlet->distant)
        chore->to = NULL;
    return true;
}

/* What is likely to follow a send. Taking lines ahead pays where it saves each of many short messages
 * a wait, or fills the time until an answer. */
enum pace { STREAM, DIALOGUE, EXCHANGE };

/* The work is on a copy of the writer, since the compiler takes any store to the ring to change the original. */
INLINE bool send_whole(struct outlet *outlet, const struct transfer *t, enum pace pace)
{
    struct writer *writer = &outlet->writer;
    bool flushes = pace == STREAM || (pace == EXCHANGE && t->size >= WHOLE_LIMIT / 4);
    if (flushes && UNLIKELY(writer->tail >= outlet->gauge_at))
        return false;
    struct header *header = ring_reserve(writer, sizeof *header + t->size);
    if (UNLIKELY(!header))
        return false;
    struct writer w = *writer;
    copy(header + 1, t->buf, t->size);
    *header = (struct header){.kind = PACKET_WHOLE, .key = t->key};
    ring_commit(&w, sizeof *header + t->size);
    ring_claim_ahead(&w, sizeof *header + t->size);
    /* With threads the lane unlocks by an atomic instruction, which would wait for the flush. */
    if (flushes && outlet->distant && !gompi_lane.threads)
        ring_flush_ahead(&w, sizeof *header + t->size);
    if (pace == STREAM ? ring_span(sizeof *header + t->size) <= 3 * LINE_BYTES : pace == DIALOGUE && t->size >= WHOLE_LIMIT / 4)
        ring_take_ahead(&w, sizeof *header + t->size);
    writer->tail = w.tail;
    return true;
}

/* A chore, if there is one, is as long as the message. It is cleared if it has been done. */
INLINE struct account *send_eager(struct engine *e, const struct transfer *t, enum pace pace, struct chore *chore)
{
    struct account *a = table_at(&e->accounts, t->peer);
    struct outlet *outlet = a->outlet;
    if (UNLIKELY(!outlet || t->size > e->ring_limit || a->spent + t->size > e->credit) ||
        !(UNLIKELY(t->size > WHOLE_LIMIT) ? send_parts(outlet, t->key, t->buf, t->size, chore) : send_whole(outlet, t, pace)))
        return NULL;
    a->spent += t->size;
    a->sent++;
    event_signal(outlet->arrival);
    return a;
}

#endif
