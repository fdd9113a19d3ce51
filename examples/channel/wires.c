/* Connections: listening, dialling, proving the secret, and noticing their end. */
#define _GNU_SOURCE
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "unix.h"

enum {
    TICK_MS = 50,
    /* When a rank dies, its launcher knows why. The others wait, so that it speaks first. */
    GRACE_MS = 1000,
    MAX_STRANGERS = 32,
    MAX_HANG_UPS = 20,
    SOCKET_KIND = SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC
};

/* The first packet in each direction. */
struct greeting {
    int32_t rank;
    uint8_t proof[GOMPI_CHANNEL_SECRET];
};

int64_t now_ms(void)
{
    struct timespec t;
    clock_gettime(CLOCK_MONOTONIC, &t);
    return (int64_t)t.tv_sec * 1000 + t.tv_nsec / 1000000;
}

/* Says why a system call failed, and returns -1. */
int explain(char *text, size_t room, const char *action)
{
    const char *remedy = errno == EMFILE ? "; each peer takes up to two descriptors, so raise `ulimit -n`" : "";
    snprintf(text, room, "cannot %s: %m%s", action, remedy);
    return -1;
}

/* Names are abstract, so that nothing is left on disk. */
static socklen_t address_of(const char *name, struct sockaddr_un *address)
{
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    strcpy(address->sun_path + 1, name);
    return offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name);
}

/* An abstract name holds within one network namespace of one running kernel. */
static int find_place(char *place)
{
    char boot[40];
    struct stat network;
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    if (file == NULL)
        return -1;
    int words = fscanf(file, "%39s", boot);
    fclose(file);
    if (words != 1 || stat("/proc/self/ns/net", &network) < 0)
        return -1;
    snprintf(place, PLACE_BYTES, "%s/%ju", boot, (uintmax_t)network.st_ino);
    return 0;
}

static int watch(struct channel *c, int descriptor, void *tag)
{
    return epoll_ctl(c->epoll, EPOLL_CTL_ADD, descriptor, &(struct epoll_event){EPOLLIN, {.ptr = tag}});
}

int start_listening(struct channel *c, char *card, char *error)
{
    uint64_t random[2];
    char host[65] = "";
    if (find_place(c->place) < 0)
        return explain(error, GOMPI_CHANNEL_TEXT, "identify this host through /proc");
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return explain(error, GOMPI_CHANNEL_TEXT, "get random numbers");
    snprintf(c->name, NAME_BYTES, "gompi-unix-%016" PRIx64 "%016" PRIx64, random[0], random[1]);
    gethostname(host, sizeof host - 1);
    for (char *letter = host; *letter != 0; letter++)
        if (*letter <= ' ' || *letter > '~')
            *letter = '?';
    snprintf(card, GOMPI_CHANNEL_TEXT, "%s %s %s", c->name, c->place, host);

    struct sockaddr_un address;
    socklen_t length = address_of(c->name, &address);
    if ((c->epoll = epoll_create1(EPOLL_CLOEXEC)) < 0 ||
        (c->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC)) < 0 ||
        (c->listener = socket(AF_UNIX, SOCKET_KIND, 0)) < 0 ||
        bind(c->listener, (struct sockaddr *)&address, length) < 0 || listen(c->listener, SOMAXCONN) < 0 ||
        watch(c, c->timer, &c->timer) < 0 || watch(c, c->listener, &c->listener) < 0)
        return explain(error, GOMPI_CHANNEL_TEXT, "listen on a Unix socket");
    return 0;
}

int read_card(struct channel *c, struct peer *p, const char *card, char *error)
{
    char place[PLACE_BYTES], host[65] = "";
    if (sscanf(card, "%47s %79s %64s", p->name, place, host) < 2)
        snprintf(error, GOMPI_CHANNEL_TEXT, "its card is not that of a unix channel");
    else if (strcmp(place, c->place) != 0)
        snprintf(error, GOMPI_CHANNEL_TEXT,
                 "it is on another host (%s) or in another network namespace, where Unix sockets do not reach; "
                 "unset GOMPI_CHANNEL or set it to tcp", host);
    else
        return 0;
    return -1;
}

/* The timer runs only while something is due, so an idle job sleeps. */
static void start_ticking(struct channel *c)
{
    if (!c->ticking)
        timerfd_settime(c->timer, 0, &(struct itimerspec){.it_value.tv_nsec = TICK_MS * 1000000L}, NULL);
    c->ticking = true;
}

void lose(struct channel *c, struct peer *p, const char *why)
{
    if (p->state != ALIVE && p->state != REDIAL)
        return;
    int64_t grace = c->setup->timeout_ms / 2 < GRACE_MS ? c->setup->timeout_ms / 2 : GRACE_MS;
    p->state = LOST;
    p->report_at = now_ms() + grace;
    snprintf(p->why, sizeof p->why, "%s", why);
    start_ticking(c);
}

static void lose_by_errno(struct channel *c, struct peer *p, const char *action)
{
    char why[WHY_BYTES];
    explain(why, sizeof why, action);
    lose(c, p, why);
}

static void dial_later(struct channel *c, struct peer *p)
{
    if (p->state == ALIVE)
        p->state = REDIAL;
    start_ticking(c);
}

static struct wire *add_wire(struct channel *c, int socket)
{
    struct wire *w = malloc(sizeof *w);
    if (w == NULL || watch(c, socket, w) < 0) {
        free(w);
        return NULL;
    }
    *w = (struct wire){c->wires, socket, STRANGER, -1, now_ms() + c->setup->timeout_ms};
    return c->wires = w;
}

void await_room(struct channel *c, struct wire *w, bool wanted)
{
    epoll_ctl(c->epoll, EPOLL_CTL_MOD, w->socket, &(struct epoll_event){EPOLLIN | (wanted ? EPOLLOUT : 0), {.ptr = w}});
}

void cut(struct channel *c, struct wire *w)
{
    struct wire **link = &c->wires;
    while (*link != w)
        link = &(*link)->next;
    *link = w->next;
    if (w->state == STRANGER) {
        c->strangers--;
    } else {
        struct peer *p = &c->peers[w->peer];
        p->wires--;
        if (p->out == w) {
            p->out = NULL;
            p->held = 0;
        }
    }
    /* A child of fork may share the socket, and then close alone would end nothing. */
    epoll_ctl(c->epoll, EPOLL_CTL_DEL, w->socket, NULL);
    shutdown(w->socket, SHUT_RDWR);
    close(w->socket);
    free(w);
}

static bool same_user(int socket)
{
    struct ucred other;
    socklen_t size = sizeof other;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &other, &size) == 0 && other.uid == geteuid();
}

/* A proof holds for one direction between two ranks at one listener, and a listener admits
 * each rank once. Nobody can overhear a Unix socket. A channel on a network must also
 * put a fresh challenge from the other side into the message. */
static struct greeting greeting(struct channel *c, int32_t from, int32_t to, const char *listener)
{
    struct greeting g = {.rank = from};
    char message[2 * NAME_BYTES];
    int length = snprintf(message, sizeof message, "%d to %d at %s", from, to, listener);
    c->setup->prove(c->setup->secret, message, length, g.proof);
    return g;
}

static bool greet(struct channel *c, int socket, int32_t to, const char *listener)
{
    struct greeting g = greeting(c, c->setup->rank, to, listener);
    return send(socket, &g, sizeof g, MSG_NOSIGNAL) == sizeof g;
}

/* It takes the same time wherever the proofs differ. */
static bool proves(struct channel *c, const struct greeting *g, const char *listener)
{
    struct greeting expected = greeting(c, g->rank, c->setup->rank, listener);
    uint8_t difference = 0;
    for (size_t i = 0; i < sizeof g->proof; i++)
        difference |= g->proof[i] ^ expected.proof[i];
    return difference == 0;
}

void dial(struct channel *c, int32_t rank)
{
    struct peer *p = &c->peers[rank];
    if (p->out != NULL || p->state != ALIVE)
        return;
    struct sockaddr_un address;
    socklen_t length = address_of(p->name, &address);
    int s = socket(AF_UNIX, SOCKET_KIND, 0);
    if (s < 0) {
        lose_by_errno(c, p, "make a socket");
        return;
    }
    if (connect(s, (struct sockaddr *)&address, length) < 0) {
        if (errno == EAGAIN) /* its queue of callers is full */
            dial_later(c, p);
        else
            lose_by_errno(c, p, "connect to its socket");
    } else if (!same_user(s)) {
        lose(c, p, "its socket belongs to another user");
    } else if ((p->out = add_wire(c, s)) == NULL) {
        lose_by_errno(c, p, "watch a socket");
    } else {
        p->out->state = DIALLED;
        p->out->peer = rank;
        p->wires++;
        if (!greet(c, s, rank, p->name))
            shutdown(s, SHUT_RDWR); /* which hear_greeting takes for a hang-up */
        return;
    }
    close(s);
}

static void hear_answer(struct channel *c, struct wire *w, const struct greeting *g)
{
    struct peer *p = &c->peers[w->peer];
    if (g != NULL && g->rank == w->peer && proves(c, g, p->name)) {
        w->state = PROVEN;
        return;
    }
    cut(c, w);
    if (g != NULL || ++p->hang_ups == MAX_HANG_UPS)
        lose(c, p, "it did not prove the job's secret, or did not accept this rank's proof");
    else
        dial_later(c, p); /* a crowd of strangers may have pushed this call out */
}

static void hear_call(struct channel *c, struct wire *w, const struct greeting *g)
{
    if (g == NULL || g->rank < 0 || g->rank >= c->setup->ranks || g->rank == c->setup->rank ||
        !proves(c, g, c->name) || c->peers[g->rank].has_called || c->peers[g->rank].state == REPORTED ||
        !greet(c, w->socket, g->rank, c->name)) {
        cut(c, w);
        return;
    }
    struct peer *p = &c->peers[g->rank];
    c->strangers--;
    w->state = PROVEN;
    w->peer = g->rank;
    p->has_called = true;
    p->wires++;
    if (p->out == NULL)
        p->out = w;
}

void hear_greeting(struct channel *c, struct wire *w)
{
    struct greeting g;
    ssize_t length = recv(w->socket, &g, sizeof g, MSG_TRUNC);
    /* A reset is reported ahead of the packets that were sent before it. */
    if (length < 0 && (errno == EAGAIN || errno == ECONNRESET))
        return;
    (w->state == DIALLED ? hear_answer : hear_call)(c, w, length == sizeof g ? &g : NULL);
}

static void drop_oldest_stranger(struct channel *c)
{
    struct wire *oldest = NULL;
    for (struct wire *w = c->wires; w != NULL; w = w->next)
        if (w->state == STRANGER)
            oldest = w;
    cut(c, oldest);
}

int accept_caller(struct channel *c, char *error)
{
    int s = accept4(c->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (s < 0) {
        if (errno == EMFILE && c->strangers > 0)
            drop_oldest_stranger(c);
        else if (errno != EAGAIN && errno != ECONNABORTED && errno != EINTR)
            return explain(error, GOMPI_CHANNEL_TEXT, "accept a connection");
        return 0;
    }
    struct wire *w = same_user(s) ? add_wire(c, s) : NULL;
    if (w == NULL) {
        close(s);
        return 0;
    }
    c->strangers++;
    hear_greeting(c, w);
    if (c->strangers > MAX_STRANGERS)
        drop_oldest_stranger(c);
    if (c->strangers > 0)
        start_ticking(c);
    return 0;
}

/* Does what has become due, and returns how many failures it stored. */
int tick(struct channel *c, struct gompi_channel_event *events, int capacity)
{
    uint64_t expirations;
    if (read(c->timer, &expirations, sizeof expirations) < 0)
        return 0;
    c->ticking = false;
    int64_t now = now_ms();
    for (struct wire *w = c->wires, *next; w != NULL; w = next) {
        next = w->next;
        if (w->state == STRANGER && now >= w->deadline)
            cut(c, w);
    }
    int count = 0;
    bool more = c->strangers > 0;
    for (int32_t rank = 0; rank < c->setup->ranks; rank++) {
        struct peer *p = &c->peers[rank];
        if (p->state == REDIAL) {
            p->state = ALIVE;
            dial(c, rank);
        } else if (p->state == LOST && now >= p->report_at && p->wires == 0 && count < capacity) {
            p->state = REPORTED;
            events[count++] = (struct gompi_channel_event){GOMPI_CHANNEL_FAILED, rank, p->why, strlen(p->why)};
        } else if (p->state == LOST) {
            more = true;
            /* What it has sent can still be read; then its wires end. */
            for (struct wire *w = c->wires; w != NULL && now >= p->report_at; w = w->next)
                if (w->peer == rank)
                    shutdown(w->socket, SHUT_RDWR);
        }
    }
    if (more)
        start_ticking(c);
    return count;
}
