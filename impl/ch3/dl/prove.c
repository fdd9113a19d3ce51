//go:build cgo

/* HMAC (RFC 2104) over SHA-256 (FIPS 180-4), in C because plug-ins must not call into Go. */
#include "host.h"

enum { BLOCK = 64, DIGEST = 32 };

static const uint32_t round_constants[64] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2};

struct hash {
    uint32_t state[8];
    uint8_t block[BLOCK];
    uint64_t length;
};

static uint32_t rotate(uint32_t x, int n) { return x >> n | x << (32 - n); }

static void compress(struct hash *h)
{
    uint32_t w[64], v[8];
    for (int i = 0; i < 16; i++) {
        const uint8_t *b = h->block + 4 * i;
        w[i] = (uint32_t)b[0] << 24 | b[1] << 16 | b[2] << 8 | b[3];
    }
    for (int i = 16; i < 64; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
               (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);
    for (int i = 0; i < 8; i++)
        v[i] = h->state[i];
    for (int i = 0; i < 64; i++) {
        uint32_t choice = (v[4] & v[5]) ^ (~v[4] & v[6]), majority = (v[0] & v[1]) ^ (v[0] & v[2]) ^ (v[1] & v[2]);
        uint32_t t1 = v[7] + (rotate(v[4], 6) ^ rotate(v[4], 11) ^ rotate(v[4], 25)) + choice + round_constants[i] + w[i];
        uint32_t t2 = (rotate(v[0], 2) ^ rotate(v[0], 13) ^ rotate(v[0], 22)) + majority;
        for (int j = 7; j > 0; j--)
            v[j] = v[j - 1];
        v[4] += t1;
        v[0] = t1 + t2;
    }
    for (int i = 0; i < 8; i++)
        h->state[i] += v[i];
}

static void absorb(struct hash *h, uint8_t byte)
{
    h->block[h->length++ % BLOCK] = byte;
    if (h->length % BLOCK == 0)
        compress(h);
}

/* One of HMAC's two passes: the hash of the padded secret and a message. */
static void keyed_hash(const uint8_t *secret, uint8_t pad, const uint8_t *message, size_t length, uint8_t *digest)
{
    struct hash h = {.state = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19}};
    for (int i = 0; i < BLOCK; i++)
        absorb(&h, (i < GOMPI_CHANNEL_SECRET ? secret[i] : 0) ^ pad);
    for (size_t i = 0; i < length; i++)
        absorb(&h, message[i]);
    uint64_t bits = 8 * h.length;
    absorb(&h, 0x80);
    while (h.length % BLOCK != BLOCK - 8)
        absorb(&h, 0);
    for (int shift = 56; shift >= 0; shift -= 8)
        absorb(&h, bits >> shift);
    for (int i = 0; i < DIGEST; i++)
        digest[i] = h.state[i / 4] >> (24 - 8 * (i % 4));
}

void dl_prove(const uint8_t *secret, const void *message, size_t length, uint8_t *proof)
{
    uint8_t inner[DIGEST];
    keyed_hash(secret, 0x36, message, length, inner);
    keyed_hash(secret, 0x5c, inner, DIGEST, proof);
}
