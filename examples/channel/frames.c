/* The entries of the table: frames in, frames out. */
#define _GNU_SOURCE
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "unix.h"

#define HEADER offsetof(struct packet, frame)

static void destroy(struct channel *c)
{
    while (c->wires != NULL)
        cut(c, c->wires);
    for (int32_t rank = 0; rank < c->setup->ranks; rank++)
        free(c->peers[rank].packet);
    close(c->listener);
    close(c->timer);
    close(c->epoll);
    free(c->peers);
    free(c);
}

static void *unix_open(const struct gompi_channel_setup *setup, struct gompi_channel_offer *offer, char *error)
{
    struct channel *c = calloc(1, sizeof *c);
    if (c == NULL || (c->peers = calloc(setup->ranks, sizeof *c->peers)) == NULL) {
        explain(error, GOMPI_CHANNEL_TEXT, "allocate the channel");
        free(c);
        return NULL;
    }
    c->setup = setup;
    c->listener = c->timer = c->epoll = -1;
    if (start_listening(c, offer->card, error) < 0) {
        destroy(c);
        return NULL;
    }
    offer->max_frame = MAX_FRAME;
    offer->descriptor = c->epoll; /* it is readable whenever there is work, so no arm is needed */
    return c;
}

static int unix_connect(void *channel, int32_t rank, const char *card, char *error)
{
    struct channel *c = channel;
    struct peer *p = &c->peers[rank];
    if (read_card(c, p, card, error) < 0)
        return -1;
    if ((p->packet = malloc(sizeof *p->packet)) == NULL)
        return explain(error, GOMPI_CHANNEL_TEXT, "allocate a frame");
    p->packet->kind = FRAME;
    dial(c, rank);
    return 0;
}

/* Returns false if the socket has no room. A packet for a peer that has hung up is
 * dropped: reading the wire to its end will tell whether that peer closed or died. */
static bool transmit(struct channel *c, struct wire *w, const void *packet, size_t size)
{
    if (send(w->socket, packet, size, MSG_NOSIGNAL) >= 0 || errno == EPIPE || errno == ECONNRESET)
        return true;
    if (errno == EAGAIN)
        return false;
    char why[WHY_BYTES];
    explain(why, sizeof why, "send to it");
    lose(c, &c->peers[w->peer], why);
    return true;
}

static void *unix_reserve(void *channel, int32_t rank, size_t length)
{
    (void)length;
    struct peer *p = &((struct channel *)channel)->peers[rank];
    bool ready = p->state == ALIVE && p->out != NULL && p->out->state == PROVEN && p->held == 0;
    return ready || p->state == CLOSED ? p->packet->frame : NULL;
}

static void *unix_commit(void *channel, int32_t rank, size_t length)
{
    struct channel *c = channel;
    struct peer *p = &c->peers[rank];
    if (p->state == ALIVE && !transmit(c, p->out, p->packet, HEADER + length)) {
        p->held = HEADER + length;
        await_room(c, p->out, true);
    }
    return unix_reserve(c, rank, MAX_FRAME);
}

static void send_held(struct channel *c, struct wire *w)
{
    struct peer *p = &c->peers[w->peer];
    if (transmit(c, w, p->packet, p->held)) {
        p->held = 0;
        await_room(c, w, false);
    }
}

/* Reads up to `capacity` packets into `inbox`, and returns how many events it stored.
 * `hung_up` was seen before the read, so finding nothing then means that nothing is left. */
static int receive(struct channel *c, struct wire *w, bool hung_up, struct packet *inbox,
                   struct gompi_channel_event *events, int capacity)
{
    struct peer *p = &c->peers[w->peer];
    struct iovec rooms[BATCH];
    struct mmsghdr messages[BATCH];
    for (int i = 0; i < capacity; i++) {
        rooms[i] = (struct iovec){&inbox[i], sizeof inbox[i]};
        messages[i] = (struct mmsghdr){.msg_hdr = {.msg_iov = &rooms[i], .msg_iovlen = 1}};
    }
    int received = recvmmsg(w->socket, messages, capacity, MSG_TRUNC, NULL), count = 0;
    const char *end = NULL;
    if (received < 0 && errno != EAGAIN && errno != EINTR && errno != ECONNRESET)
        end = "its connection cannot be read";
    for (int i = 0; i < received && end == NULL; i++) {
        size_t size = messages[i].msg_len;
        if (size == 0)
            end = hung_up ? "its process ended without closing the channel" : NULL;
        else if (size == HEADER && inbox[i].kind == GOODBYE)
            p->state = CLOSED;
        else if (size <= HEADER || size > sizeof inbox[i] || inbox[i].kind != FRAME)
            end = "it sent a malformed packet";
        else
            events[count++] = (struct gompi_channel_event){GOMPI_CHANNEL_FRAME, w->peer, inbox[i].frame, size - HEADER};
    }
    if (end != NULL) {
        cut(c, w);
        lose(c, p, end);
    }
    return count;
}

static int unix_poll(void *channel, struct gompi_channel_event *events, int capacity, char *error)
{
    struct channel *c = channel;
    struct epoll_event ready[BATCH];
    capacity = capacity < BATCH ? capacity : BATCH;
    int sources = epoll_wait(c->epoll, ready, capacity, 0), count = 0;
    if (sources < 0)
        return errno == EINTR ? 0 : explain(error, GOMPI_CHANNEL_TEXT, "poll the sockets");
    bool called = false, due = false;
    for (int i = 0; i < sources; i++) {
        void *source = ready[i].data.ptr;
        struct wire *w = source;
        if (source == &c->listener) {
            called = true;
        } else if (source == &c->timer) {
            due = true;
        } else if (w->state != PROVEN) {
            hear_greeting(c, w);
        } else {
            if (ready[i].events & EPOLLOUT)
                send_held(c, w);
            /* Each source has its own share of the inbox, so that a busy one starves nobody. */
            int share = capacity / sources;
            if (ready[i].events & ~EPOLLOUT)
                count += receive(c, w, ready[i].events & EPOLLHUP, &c->inbox[i * share], &events[count], share);
        }
    }
    /* These two may cut any wire, so they wait until `ready` is done with. */
    if (due)
        count += tick(c, &events[count], capacity - count);
    /* The frames in hand go first; a failure to accept will come again. */
    if (called && accept_caller(c, error) < 0 && count == 0)
        return -1;
    return count;
}

static bool transmit_by(struct channel *c, struct wire *w, const void *packet, size_t size, int64_t deadline)
{
    while (!transmit(c, w, packet, size)) {
        if (now_ms() >= deadline)
            return false;
        poll(&(struct pollfd){w->socket, POLLOUT, 0}, 1, 10);
    }
    return true;
}

static int unix_close(void *channel, char *error)
{
    struct channel *c = channel;
    const uint64_t goodbye = GOODBYE;
    int64_t deadline = now_ms() + c->setup->timeout_ms;
    int result = 0;
    /* First refuse input, so that ranks that close at once do not wait for each other. */
    for (struct wire *w = c->wires; w != NULL; w = w->next)
        if (w->state == PROVEN)
            shutdown(w->socket, SHUT_RD);
    for (struct wire *w = c->wires; w != NULL; w = w->next) {
        if (w->state == STRANGER)
            continue;
        struct peer *p = &c->peers[w->peer];
        if (p->out == w && p->held != 0 && !transmit_by(c, w, p->packet, p->held, deadline)) {
            snprintf(error, GOMPI_CHANNEL_TEXT, "rank %d did not take its last frame within %u ms", w->peer,
                     c->setup->timeout_ms);
            result = -1;
        } else {
            transmit_by(c, w, &goodbye, sizeof goodbye, deadline);
        }
    }
    destroy(c);
    return result;
}

const struct gompi_channel_table gompi_channel_table = {
    .abi = GOMPI_CHANNEL_ABI,
    .size = sizeof(struct gompi_channel_table),
    .open = unix_open,
    .connect = unix_connect,
    .reserve = unix_reserve,
    .commit = unix_commit,
    .poll = unix_poll,
    .close = unix_close,
};
