/* How the fast lane sends: the eager cases of impl/ch3, by its rules. */
#ifndef GOMPI_LANE_SEND_H
#define GOMPI_LANE_SEND_H

#if defined(__x86_64__)
#include <emmintrin.h>
#endif

#include "lane_transfer.h"

/* As mem.CopyUncached. Frames put "to" at the start of a line. */
static inline void copy_uncached(char *to, const char *from, int64_t size)
{
    int64_t at = 0;
#if defined(__x86_64__)
#pragma GCC unroll 4
    for (; at < (size & -LINE_BYTES); at += 16)
        _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
    _mm_sfence();
#endif
    memcpy(to + at, from + at, size - at);
}

/* Sends all the parts of a message, or none. */
APART bool send_parts(struct outlet *outlet, struct key key, const char *data, int64_t total)
{
    struct writer *w = &outlet->writer;
    /* Each part for a distant reader ends with a fence, so fewer are better. */
    int64_t most = total < (outlet->distant ? 4 : 8) * WHOLE_LIMIT ? WHOLE_LIMIT : 2 * WHOLE_LIMIT;
    if (w->tail >= outlet->gauge_at || !ring_reserve(w, total + (total / most + 1) * LINE_BYTES))
        return false;
    for (int64_t at = 0; at < total; at += most) {
        int64_t size = total - at < most ? total - at : most;
        struct packet *part = ring_reserve(w, sizeof *part + size);
        __builtin_prefetch(ring_prefix(w->frames, w->mask, w->tail + ring_span(sizeof *part + size)));
        if (outlet->distant)
            copy_uncached((char *)(part + 1), data + at, size);
        else
            memcpy(part + 1, data + at, size);
        *part = (struct packet){.header = {.kind = at ? PACKET_MORE : PACKET_FIRST, .key = key}, .size = total};
        ring_commit(w, sizeof *part + size);
    }
    return true;
}

/* What is likely to follow a send. Taking lines ahead pays where it saves each of many short messages
 * a wait, or fills the time until an answer. */
enum pace { STREAM, DIALOGUE, EXCHANGE };

/* The work is on a copy of the writer, since the compiler takes any store to the ring to change the original. */
INLINE bool send_whole(struct writer *writer, const struct transfer *t, enum pace pace)
{
    struct header *header = ring_reserve(writer, sizeof *header + t->size);
    if (UNLIKELY(!header))
        return false;
    struct writer w = *writer;
    copy(header + 1, t->buf, t->size);
    *header = (struct header){.kind = PACKET_WHOLE, .key = t->key};
    ring_commit(&w, sizeof *header + t->size);
    ring_claim_ahead(&w, sizeof *header + t->size);
    if (pace == STREAM ? ring_span(sizeof *header + t->size) == LINE_BYTES : pace == DIALOGUE && t->size >= WHOLE_LIMIT / 4)
        ring_take_ahead(&w, sizeof *header + t->size);
    writer->tail = w.tail;
    return true;
}

INLINE struct account *send_eager(struct engine *e, const struct transfer *t, enum pace pace)
{
    struct account *a = table_at(&e->accounts, t->peer);
    struct outlet *outlet = a->outlet;
    if (UNLIKELY(!outlet || t->size > e->ring_limit || a->spent + t->size > e->credit) ||
        !(UNLIKELY(t->size > WHOLE_LIMIT) ? send_parts(outlet, t->key, t->buf, t->size) : send_whole(&outlet->writer, t, pace)))
        return NULL;
    a->spent += t->size;
    a->sent++;
    event_signal(outlet->arrival);
    return a;
}

#endif
