/* gompi's side of a loadable channel. Go cannot call through a C pointer, so each entry has a function here. */
#include "gompi_channel.h"

enum { DL_BATCH = 32 };

/* Everything that a plug-in sees lies here, outside the Go heap. */
struct dl_host {
    struct gompi_channel_table table; /* entries that the plug-in lacks are NULL */
    void *channel;
    struct gompi_channel_setup setup;
    struct gompi_channel_offer offer;
    struct gompi_channel_event events[DL_BATCH];
    char error[GOMPI_CHANNEL_TEXT];
};

#pragma GCC visibility push(hidden)

/* Returns NULL and sets `error` if the file cannot be loaded, and NULL alone if it has no table. */
const struct gompi_channel_table *dl_load(const char *path, char *error);
void dl_open(struct dl_host *h);
void dl_prove(const uint8_t *secret, const void *message, size_t length, uint8_t *proof);

#pragma GCC visibility pop

static inline int dl_connect(struct dl_host *h, int32_t peer, const char *card)
{
    return h->table.connect(h->channel, peer, card, h->error);
}

/* Addresses cross as integers, since Go must not take a wrong one for a pointer. */
static inline uintptr_t dl_reserve(struct dl_host *h, int32_t peer, size_t length)
{
    return (uintptr_t)h->table.reserve(h->channel, peer, length);
}

static inline uintptr_t dl_commit(struct dl_host *h, int32_t peer, size_t length)
{
    return (uintptr_t)h->table.commit(h->channel, peer, length);
}

static inline int dl_poll(struct dl_host *h) { return h->table.poll(h->channel, h->events, DL_BATCH, h->error); }

static inline void dl_arm(struct dl_host *h) { h->table.arm(h->channel); }

static inline int dl_close(struct dl_host *h) { return h->table.close ? h->table.close(h->channel, h->error) : 0; }

static inline uintptr_t dl_own_code(void) { return (uintptr_t)dl_load; }
