/* How the fast lane copies. Most functions have a namesake in impl/mem. */
#ifndef GOMPI_LANE_COPY_H
#define GOMPI_LANE_COPY_H

#include <string.h>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

#include "lane_engine.h"

/* Most messages here are a few numbers, for which calling memcpy is the larger part. */
INLINE void copy_ends(void *to, const void *from, int64_t size, int width)
{
    memcpy(to, from, width);
    memcpy((char *)to + size - width, (const char *)from + size - width, width);
}

/* A compiler that knows a bound on the size puts a slow string instruction in place of the call. */
INLINE void copy_long(void *to, const void *from, int64_t size)
{
    __asm__("" : "+r"(size));
    memcpy(to, from, size);
}

INLINE void copy(void *to, const void *from, int64_t size)
{
    if (size >= 8 && size <= 16)
        copy_ends(to, from, size, 8);
    else if (size > 64)
        copy_long(to, from, size);
    else if (size > 32)
        copy_ends(to, from, size, 32);
    else if (size > 16)
        copy_ends(to, from, size, 16);
    else if (size >= 4)
        copy_ends(to, from, size, 4);
    else if (size >= 2)
        copy_ends(to, from, size, 2);
    else if (size)
        copy_ends(to, from, size, 1);
}

/* A copy within this process that can be done while a message leaves. */
struct chore {
    char *to; /* NULL for none */
    const char *from;
};

#if defined(__x86_64__)

INLINE void stream_line(char *to, const char *from)
{
#pragma GCC unroll 4
    for (int at = 0; at < LINE_BYTES; at += 16)
        _mm_stream_si128((__m128i *)(to + at), _mm_loadu_si128((const __m128i *)(from + at)));
}

/* "to" starts a line, and its last line is written whole. Memory takes lines more slowly than a
 * core can write them, so another copy of the same size is nearly free if it goes beside this one. */
INLINE void copy_uncached(char *to, const char *from, int64_t size, struct chore beside)
{
    int64_t whole = size & -LINE_BYTES;
    char last[LINE_BYTES] = {0};
    copy(last, from + whole, size - whole);
    for (int64_t at = 0; at < whole; at += LINE_BYTES) {
        stream_line(to + at, from + at);
        if (beside.to)
            memcpy(beside.to + at, beside.from + at, LINE_BYTES);
    }
    if (whole < size)
        stream_line(to + whole, last);
    if (beside.to)
        copy(beside.to + whole, beside.from + whole, size - whole);
    _mm_sfence();
}

/* StreamLine for a frame's first line. */
INLINE void stream_head(uint64_t *to, uint64_t prefix, const struct packet *head)
{
    const struct key *key = &head->header.key;
    __m128i *line = (__m128i *)to;
    _mm_stream_si128(line, _mm_set_epi64x(head->header.kind, prefix));
    _mm_stream_si128(line + 1, _mm_set_epi64x((uint64_t)key->tag << 32 | (uint32_t)key->source, key->context));
    _mm_stream_si128(line + 2, _mm_set_epi64x(0, head->size));
    _mm_stream_si128(line + 3, _mm_setzero_si128());
}

__attribute__((target("avx2"))) APART void copy_by_halves(char *to, const char *from, int64_t size)
{
    int64_t half = size / 2 & -LINE_BYTES;
    for (int64_t at = 0; at < half; at += LINE_BYTES) {
        const __m256i *a = (const __m256i *)(from + at), *b = (const __m256i *)(from + half + at);
        __m256i a0 = _mm256_loadu_si256(a), a1 = _mm256_loadu_si256(a + 1), b0 = _mm256_loadu_si256(b), b1 = _mm256_loadu_si256(b + 1);
        _mm256_storeu_si256((__m256i *)(to + at), a0);
        _mm256_storeu_si256((__m256i *)(to + at) + 1, a1);
        _mm256_storeu_si256((__m256i *)(to + half + at), b0);
        _mm256_storeu_si256((__m256i *)(to + half + at) + 1, b1);
    }
    copy(to + 2 * half, from + 2 * half, size - 2 * half);
}

INLINE void copy_foreign(char *to, const char *from, int64_t size)
{
    if (size >= 2 * WHOLE_LIMIT && __builtin_cpu_is("amd") && __builtin_cpu_supports("avx2"))
        copy_by_halves(to, from, size);
    else
        memcpy(to, from, size);
}

#else

INLINE void copy_uncached(char *to, const char *from, int64_t size, struct chore beside)
{
    memcpy(to, from, size);
    if (beside.to)
        memcpy(beside.to, beside.from, size);
}

INLINE void copy_foreign(char *to, const char *from, int64_t size) { memcpy(to, from, size); }

INLINE void stream_head(uint64_t *to, uint64_t prefix, const struct packet *head)
{
    memcpy(to + 1, head, sizeof *head);
    PUBLISH(to, prefix);
}

#endif

#endif
