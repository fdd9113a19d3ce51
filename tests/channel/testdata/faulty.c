/* The example channel with one fault, or one liberty, which the variable FAULT chooses. */
#define gompi_channel_table sound
#include "../../../examples/channel/frames.c"
#undef gompi_channel_table

#include <pthread.h>
#include <signal.h>
#include <string.h>

#ifdef NO_TABLE
static
#endif
struct {
    struct sound known;
    void *later; /* an entry of a later release */
} gompi_channel_table;

static const char *fault;

static bool is(const char *name) { return strcmp(fault, name) == 0; }

static void *report_mask(void *unused)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    printf("SIGUSR1 blocked: %d, SIGSEGV blocked: %d\n", sigismember(&mask, SIGUSR1), sigismember(&mask, SIGSEGV));
    return unused;
}

static void *faulty_open(const struct gompi_channel_setup *setup, struct gompi_channel_offer *offer, char *error)
{
    if (is("refuses") || is("mute")) {
        strcpy(error, is("mute") ? "" : "the cable\nis loose");
        return NULL;
    }
    if (is("trusting")) {
        struct gompi_channel_setup *copy = malloc(sizeof *copy);
        *copy = *setup;
        memset(copy->secret, 0, sizeof copy->secret);
        setup = copy;
    }
    struct gompi_channel_offer defaults = *offer;
    struct channel *c = unix_open(setup, offer, error);
    pthread_t thread;
    if (is("thread") && pthread_create(&thread, NULL, report_mask, NULL) == 0)
        pthread_join(thread, NULL);
    if (is("defaults"))
        offer->descriptor = defaults.descriptor, offer->max_frame = defaults.max_frame;
    if (is("deaf") || is("needs-arm"))
        offer->descriptor = epoll_create1(0);
    if (is("needs-arm"))
        dup2(offer->descriptor, 500 + c->epoll);
    if (is("closed-descriptor"))
        offer->descriptor = 999;
    if (is("tiny"))
        offer->max_frame = 8;
    if (is("endless-card"))
        memset(offer->card, 'x', sizeof offer->card);
    if (is("far"))
        sprintf(offer->card, "%s elsewhere/1 node7", c->name);
    if (is("loud"))
        printf("@%s\n", c->name), fflush(stdout);
    return c;
}

static void late_arm(void *channel)
{
    struct channel *c = channel;
    epoll_ctl(500 + c->epoll, EPOLL_CTL_ADD, c->epoll, &(struct epoll_event){.events = EPOLLIN});
}

static void *faulty_reserve(void *channel, int32_t peer, size_t length)
{
    char *room = unix_reserve(channel, peer, length);
    return room != NULL && is("odd-room") ? room + 1 : room;
}

static void *faulty_commit(void *channel, int32_t peer, size_t length)
{
    static _Thread_local int frames;
    if (is("drops") && length == 40 && ++frames == 3)
        return NULL;
    if (is("drops-last") && length == MAX_FRAME)
        return NULL;
    if (is("crashes"))
        *(volatile int *)channel = *(volatile int *)(uintptr_t)(length / MAX_FRAME);
    if (is("aborts"))
        abort();
    if (is("exits"))
        exit(0);
    while (is("hangs"))
        pause();
    int ends[2];
    if (is("sigpipe") && pipe(ends) == 0 && close(ends[0]) == 0 && write(ends[1], "", 1) < 0)
        close(ends[1]);
    void *next = unix_commit(channel, peer, length);
    return is("defaults") ? NULL : next;
}

static int faulty_poll(void *channel, struct gompi_channel_event *events, int capacity, char *error)
{
    int count = unix_poll(channel, events, capacity, error);
    if (count <= 0)
        return count;
    struct gompi_channel_event first = events[0];
    if (is("reorders") && count > 1)
        events[0] = events[1], events[1] = first;
    if (is("shortens") && first.length > 100)
        events[0].length--;
    if (is("long-frame"))
        events[0].length = (size_t)-1;
    if (is("odd-frame"))
        events[0].data = (const char *)first.data + 1;
    if (is("no-peer"))
        events[0].peer = 2;
    if (is("no-kind"))
        events[0].kind = 77;
    if (is("gives-up"))
        return strcpy(error, "the card is on fire"), -1;
    return is("overflows") ? capacity + 1 : count;
}

static int faulty_close(void *channel, char *error)
{
    struct channel *c = channel;
    for (int32_t rank = 0; rank < c->setup->ranks && is("hasty"); rank++)
        c->peers[rank].held = 0;
    return unix_close(channel, error);
}

__attribute__((constructor)) static void choose(void)
{
    struct sound *t = &gompi_channel_table.known;
    fault = getenv("FAULT");
    *t = sound;
    t->open = faulty_open, t->reserve = faulty_reserve, t->commit = faulty_commit;
    t->poll = faulty_poll, t->close = faulty_close;
    if (is("version"))
        t->abi = 7;
    if (is("no-poll"))
        t->poll = NULL;
    if (is("cut-table"))
        t->size = offsetof(struct sound, commit);
    if (is("short-table"))
        t->size = offsetof(struct sound, arm), t->arm = (void (*)(void *))abort;
    if (is("long-table"))
        t->size = sizeof gompi_channel_table;
    if (is("no-close"))
        t->close = NULL;
    if (is("needs-arm"))
        t->arm = late_arm;
}
