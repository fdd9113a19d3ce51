/* How a sender gets a ring's lines back from the reader's cache before it needs them.
 * Each function is told the length of the last frame, and expects more like it. */
#ifndef GOMPI_LANE_AHEAD_H
#define GOMPI_LANE_AHEAD_H

#include "lane_engine.h"

/* Whether the processor is AMD's and has CLFLUSHOPT. */
extern __attribute__((visibility("hidden"))) bool gompi_lane_flushes;

/* Asks the reader's cache for the lines of a later frame as long as the last, all at once. Stores
 * would take them one by one. The next few stay, since the reader may be polling there. */
INLINE void ring_claim_ahead(const struct writer *w, uint64_t length)
{
    for (uint64_t at = 0; at < ring_span(length); at += LINE_BYTES) {
        const uint64_t *line = ring_prefix(w->frames, w->mask, w->tail + 3 * LINE_BYTES + at);
#if defined(__x86_64__)
        __asm__ volatile("prefetchw %0" ::"m"(*line));
#else
        __builtin_prefetch(line, 1);
#endif
    }
}

/* On AMD's processors asking is not enough: a store may still wait for its line, and too few sends fit in the store
 * queue for those waits to overlap. So this writes to the same lines, several at a time. It touches only free room. */
INLINE void ring_take_ahead(const struct writer *w, uint64_t length)
{
#if defined(__x86_64__)
    const uint64_t batch = 8 * LINE_BYTES, first = w->tail + 3 * LINE_BYTES;
    uint64_t at = (first & -batch) + batch, end = ((first + ring_span(length)) & -batch) + batch;
    for (; at < end && end <= w->limit && __builtin_cpu_is("amd"); at += LINE_BYTES)
        ((volatile char *)ring_prefix(w->frames, w->mask, at))[LINE_BYTES - 1] = 0;
#else
    (void)w, (void)length;
#endif
}

/* Those writes wait for a distant reader's cache. A flush does not, and leaves lines that can be asked for. */
INLINE void ring_flush_ahead(const struct writer *w, uint64_t length)
{
#if defined(__x86_64__)
    uint64_t end = w->tail + FLUSH_AHEAD, at = end - ring_span(length);
    for (; at < end && end <= w->limit && gompi_lane_flushes; at += LINE_BYTES)
        __asm__ volatile("clflushopt %0" ::"m"(*ring_prefix(w->frames, w->mask, at)));
#else
    (void)w, (void)length;
#endif
}

#endif
