/* The interface of a loadable channel.
 *
 * A channel carries frames between the ranks of a job: whole, once, and in order
 * per peer. It knows nothing of their meaning. It is a shared object named
 * libgompi-ch3-NAME.so that defines gompi_channel_table and does not link gompi.
 * GOMPI_CHANNEL=NAME selects it, and `gompi channel-test NAME` checks it.
 *
 * Calls    One open channel is called by one thread at a time, though not always
 *          the same one. A process may open several, so keep all state in the
 *          object that open returns. Only open and close may wait. A call may
 *          use 64 KiB of stack, and must not call MPI, throw or longjmp.
 * Signals  They are the program's. Install no handler, raise none (SIGPIPE
 *          included), expect EINTR, and block them in threads that you start.
 *          Threads started by open inherit such a mask.
 * Errors   An entry that fails writes the cause, and the way out, to `error`:
 *          one line of at most GOMPI_CHANNEL_TEXT bytes, the final NUL included.
 * Growth   Later releases load a channel built with this header. They only add
 *          fields at the ends of the setup, the offer and the table. Each starts
 *          with its size, so that neither side uses a field that the other lacks.
 */
#ifndef GOMPI_CHANNEL_H
#define GOMPI_CHANNEL_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define GOMPI_CHANNEL_ABI 1

#define GOMPI_CHANNEL_TEXT 1024 /* room for a card or an error */
#define GOMPI_CHANNEL_SECRET 32 /* bytes in the secret, and in a proof */
#define GOMPI_CHANNEL_ALIGN 8   /* every frame's address is a multiple of this */

/* What gompi tells a channel. It stays valid until close returns. */
struct gompi_channel_setup {
    uint32_t size;
    int32_t rank;        /* this process; its peers are the others of 0 to ranks - 1 */
    int32_t ranks;
    uint32_t timeout_ms; /* a peer that is lost must be reported within this time */
    /* Known only to the job. Admit nobody who cannot prove it, and never send it. */
    uint8_t secret[GOMPI_CHANNEL_SECRET];
    /* Computes HMAC-SHA-256 of a message under a secret. Any thread may call it. */
    void (*prove)(const uint8_t secret[GOMPI_CHANNEL_SECRET], const void *message, size_t length,
                  uint8_t proof[GOMPI_CHANNEL_SECRET]);
};

/* What a channel tells gompi. It arrives holding the defaults. */
struct gompi_channel_offer {
    uint32_t size;
    /* The longest frame, from 64 bytes to 1 GiB and the same on all ranks. Default: 8192. */
    uint32_t max_frame;
    /* Readable, after arm, whenever poll has work or a link that was full has room.
     * gompi sleeps on it, and never reads or closes it. With the default, -1, gompi
     * naps between polls, and nothing moves while the program is outside MPI. */
    int32_t descriptor;
    /* Printable ASCII with which peers find this process. It is no secret. Default: "". */
    char card[GOMPI_CHANNEL_TEXT];
};

enum {
    /* data is the peer's next frame. */
    GOMPI_CHANNEL_FRAME = 1,
    /* Nothing more will come from the peer or reach it; data is text that says why.
     * It follows the peer's last frame. A peer that called close has not failed. */
    GOMPI_CHANNEL_FAILED = 2
};

/* One result of poll. Its data stays valid until the next poll or close. */
struct gompi_channel_event {
    int32_t kind;
    int32_t peer;
    const void *data;
    size_t length;
};

struct gompi_channel_table {
    uint32_t abi;  /* GOMPI_CHANNEL_ABI */
    uint32_t size; /* sizeof(struct gompi_channel_table) */

    /* Returns the channel, ready to be called by peers, or NULL. */
    void *(*open)(const struct gompi_channel_setup *setup, struct gompi_channel_offer *offer, char *error);

    /* Starts a link to a peer, and returns 0 or -1. It comes once per peer, before the
     * first reserve; the card is valid during the call. The peer may be connecting
     * at the same time, or never: its frames arrive either way. */
    int (*connect)(void *channel, int32_t peer, const char *card, char *error);

    /* Returns room for a frame of 1 to max_frame bytes, or NULL while the link is full,
     * not yet made, or broken. Queues must be bounded. The room is gompi's until the
     * next reserve or commit for this peer, or until poll reports that it failed. */
    void *(*reserve)(void *channel, int32_t peer, size_t length);

    /* Sends the first `length` bytes of the room, now or in later polls. It returns
     * NULL or, to save the next call of reserve, what reserve(max_frame) would. */
    void *(*commit)(void *channel, int32_t peer, size_t length);

    /* Does what can be done without waiting, stores up to `capacity` events (which is
     * at least 1) and returns their number. -1 says that the whole channel has failed. */
    int (*poll)(void *channel, struct gompi_channel_event *events, int capacity, char *error);

    /* The entries from here on may be NULL, or beyond `size`. The default does nothing. */

    /* Frees the channel, and returns 0 or -1. Committed frames must still arrive, unless
     * their receiver closes too; it may wait timeout_ms for that. */
    int (*close)(void *channel, char *error);

    /* Announces that gompi will poll once more, and then may sleep on the descriptor. */
    void (*arm)(void *channel);
};

__attribute__((visibility("default"))) extern const struct gompi_channel_table gompi_channel_table;

#ifdef __cplusplus
}
#endif

#endif
