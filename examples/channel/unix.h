/* A loadable channel over Unix sockets, and a model for others.
 *
 *   cc -shared -fPIC -I PREFIX/include -o libgompi-ch3-unix.so frames.c wires.c
 *
 * wires.c makes connections and ends them; frames.c moves frames and has the table.
 * The sockets are SOCK_SEQPACKET, so the kernel keeps frames whole and bounds the queue.
 *
 * A rank sends to a peer on the first wire that it has to it, and reads all wires.
 * Two ranks that dial each other at once thus need no agreement: they keep both. */
#ifndef UNIX_H
#define UNIX_H

#include <stdbool.h>
#include <stdint.h>

#include <gompi_channel.h>

enum { MAX_FRAME = 64 << 10, BATCH = 16, NAME_BYTES = 48, PLACE_BYTES = 80, WHY_BYTES = 200 };

/* What travels on a wire once both ends have proved the secret. */
struct packet {
    uint64_t kind;
    unsigned char frame[MAX_FRAME];
};
enum { FRAME = 1, GOODBYE };

/* One connected socket. */
struct wire {
    struct wire *next;
    int socket;
    enum { STRANGER, DIALLED, PROVEN } state;
    int32_t peer;     /* unknown while it is a stranger */
    int64_t deadline; /* for a stranger to speak */
};

struct peer {
    char name[NAME_BYTES]; /* of its listener */
    struct wire *out;      /* the wire to send on */
    struct packet *packet; /* the room that gompi writes frames to */
    size_t held;           /* the size of that packet, if the socket had no room for it yet */
    int wires;             /* how many lead to it */
    int hang_ups;          /* dials that it did not answer */
    bool has_called;
    enum { ALIVE, REDIAL, LOST, REPORTED, CLOSED } state;
    int64_t report_at; /* once it is lost */
    char why[WHY_BYTES];
};

struct channel {
    const struct gompi_channel_setup *setup;
    char name[NAME_BYTES];   /* of the listener */
    char place[PLACE_BYTES]; /* the same wherever that name can be reached */
    int listener, timer, epoll;
    bool ticking;
    struct wire *wires; /* the newest first */
    int strangers;
    struct peer *peers;
    struct packet inbox[BATCH]; /* what the last poll handed over */
};

int64_t now_ms(void);
int explain(char *text, size_t room, const char *action);

int start_listening(struct channel *c, char *card, char *error);
int read_card(struct channel *c, struct peer *p, const char *card, char *error);
void dial(struct channel *c, int32_t rank);
int accept_caller(struct channel *c, char *error);
void hear_greeting(struct channel *c, struct wire *w);
void await_room(struct channel *c, struct wire *w, bool wanted);
void cut(struct channel *c, struct wire *w);
void lose(struct channel *c, struct peer *p, const char *why);
int tick(struct channel *c, struct gompi_channel_event *events, int capacity);

#endif
