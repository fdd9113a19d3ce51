// The ways to make and complete a transfer, and what must come of it.
#include "transfer.h"

#include <sched.h>

enum { BLANK = 0x5a5a5a5a };

// Most are small. The rest lie around the sizes at which the protocol changes.
int draw_count(int unit) {
    int edge = one_in(16)  ? PICK(8192, 32768, narrow_eager_limit, eager_limit)
               : one_in(4) ? 64 << below(6) // the sizes of storage for unexpected messages
                           : PICK(0, 8, 16, 32, 32, 96, 4096, 4096);
    int count = one_in(2) ? below(40) / unit : one_in(8) ? below(6000) / unit : edge / unit + below(3) - 1;
    return count < 0 ? 0 : count;
}

static struct transfer plan(const struct comm *c, int owner, int peer, int tag) {
    struct transfer t = {.comm = c, .owner = owner, .peer = peer, .tag = tag, .unit = c->unit, .element = c->element};
    t.shape = one_in(5) ? PICK(BLOCKS, BLOCKS, STRIDED, DISPLACED) : PLAIN;
    t.count = draw_count(c->unit);
    return t;
}

struct transfer plan_send(const struct comm *c, int from, int to, int tag, const struct transfer *receive) {
    struct transfer t = plan(c, from, to, tag);
    if (receive && one_in(20))
        t.count = receive->count + 1;
    else if (receive && (t.count > receive->count || one_in(2)))
        t.count = receive->count;
    t.sends = true;
    t.message.content = draw();
    return t;
}

struct transfer plan_receive(const struct comm *c, int from, int to, int tag, const struct transfer *send) {
    struct transfer t = plan(c, to, from, tag);
    if (send && send->count && one_in(20))
        t.count = one_in(2) ? send->count - 1 : below(send->count);
    else if (send && (t.count < send->count || one_in(2)))
        t.count = send->count;
    return t;
}

void match(struct transfer *send, struct transfer *receive) {
    send->matched = receive->matched = true;
    receive->message = (struct message){send->comm->index[send->owner], send->tag, send->count, send->message.content};
}

static size_t extent(const struct transfer *t) { return (size_t)(t->shape == STRIDED ? 2 * t->count : t->count + 1) * t->unit; }
static bool truncates(const struct transfer *t) { return !t->sends && t->message.count > t->count; }
static int arriving(const struct transfer *t) { return truncates(t) ? t->count : t->message.count; }

// Returns what the buffer looks like with that many elements of the message in it.
static char *image(const struct transfer *t, int count) {
    size_t unit = t->unit;
    char *memory = guarded(extent(t)), *data = memory + GUARD + (t->shape == DISPLACED ? unit : 0);
    scramble(data, count * unit, t->message.content);
    for (int i = count - 1; i > 0 && t->shape == STRIDED; i--) {
        memcpy(data + 2 * i * unit, data + i * unit, unit);
        memset(data + i * unit, UNTOUCHED, unit);
    }
    return memory;
}

// A derived type lasts for one call, so its handle soon stands for another shape.
void prepare(struct transfer *t) {
    t->memory = image(t, t->sends ? t->count : 0);
    t->type = t->element;
    t->items = t->count;
    int block = 1, bytes = -1;
    MPI_Aint displacement = t->unit;
    if (t->shape == BLOCKS) {
        block = t->count % 3 ? t->count : 3;
        MUST(MPI_Type_contiguous(block, t->element, &t->type));
        t->items /= block;
    } else if (t->shape == STRIDED) {
        MUST(MPI_Type_create_resized(t->element, 0, 2 * t->unit, &t->type));
    } else if (t->shape == DISPLACED) {
        MUST(MPI_Type_create_hindexed_block(1, 1, &displacement, t->element, &t->type));
    }
    if (t->shape != PLAIN)
        MUST(MPI_Type_commit(&t->type));
    MUST(MPI_Type_size(t->type, &bytes));
    EXPECT(bytes, block * t->unit);
}

void release(struct transfer *t) {
    if (t->shape != PLAIN)
        MUST(MPI_Type_free(&t->type));
}

MPI_Status blank_status(void) {
    MPI_Status status;
    return *(MPI_Status *)memset(&status, BLANK & 0xff, sizeof status);
}

static void judge_status(const struct transfer *t, const MPI_Status *status, int want) {
    int count = -1, bytes = -1, doubles = -1, cancelled = -1;
    MUST(MPI_Test_cancelled(status, &cancelled));
    MUST(MPI_Get_count(status, t->element, &count));
    MUST(MPI_Get_count(status, MPI_BYTE, &bytes));
    MUST(MPI_Get_count(status, MPI_DOUBLE, &doubles));
    note("status: source %d, tag %d, %d bytes, %d doubles, cancelled %d", status->MPI_SOURCE, status->MPI_TAG, bytes, doubles, cancelled);
    EXPECT(cancelled, t->cancelled);
    if (!t->sends && !t->cancelled) {
        EXPECT(status->MPI_SOURCE, t->message.source);
        EXPECT(status->MPI_TAG, t->message.tag);
        EXPECT(count, want);
    }
}

void judge(struct transfer *t, int code, const MPI_Status *status) {
    size_t bytes = extent(t) + 2 * GUARD;
    note("%s of %d x %d bytes in shape %d, peer %d, tag %d: class %d, buffer %08x", t->sends ? "send" : "receive", t->count,
         t->unit, t->shape, t->peer, t->tag, class_of(code), checksum(t->memory, bytes));
    EXPECT(class_of(code), truncates(t) ? MPI_ERR_TRUNCATE : MPI_SUCCESS);
    if (status != MPI_STATUS_IGNORE)
        judge_status(t, status, arriving(t));
    char *want = image(t, t->sends ? t->count : arriving(t));
    expect_bytes("a buffer with its guards", t->memory, want, bytes);
    free(want);
    free(t->memory);
}

void begin(struct transfer *t) {
    enum { USUAL, LARGE_COUNT, PERSISTENT, SYNCHRONOUS };
    int way = one_in(6) ? PICK(LARGE_COUNT, PERSISTENT, SYNCHRONOUS) : USUAL;
    t->persistent = way == PERSISTENT;
    if (t->owner != rank)
        return;
    prepare(t);
    if (way == LARGE_COUNT && t->sends)
        MUST(MPI_Isend_c(DATA(t), ADDRESS(t), &t->request));
    else if (way == LARGE_COUNT)
        MUST(MPI_Irecv_c(DATA(t), ADDRESS(t), &t->request));
    else if (t->sends)
        MUST((t->persistent ? MPI_Send_init : way == SYNCHRONOUS ? MPI_Issend : MPI_Isend)(DATA(t), ADDRESS(t), &t->request));
    else
        MUST((t->persistent ? MPI_Recv_init : MPI_Irecv)(DATA(t), ADDRESS(t), &t->request));
    release(t);
    if (t->persistent)
        MUST(MPI_Start(&t->request));
}

void perform(struct transfer *t) {
    bool unusual = one_in(10), ignores = one_in(4);
    if (t->owner != rank)
        return;
    MPI_Status room = blank_status(), *status = ignores || t->sends ? MPI_STATUS_IGNORE : &room;
    MPI_Message message;
    int code;
    prepare(t);
    if (t->sends) {
        code = (unusual ? MPI_Ssend : MPI_Send)(DATA(t), ADDRESS(t));
    } else if (unusual) {
        MUST(MPI_Mprobe(ADDRESS(t), &message, MPI_STATUS_IGNORE));
        code = MPI_Mrecv(DATA(t), &message, status);
    } else {
        code = MPI_Recv(DATA(t), ADDRESS(t), status);
    }
    release(t);
    EXPECT(room.MPI_ERROR, BLANK);
    judge(t, code, status);
}

// Ranks that are told of more cores than there are would poll for whole time slices.
static bool again(bool done) {
    if (!done)
        sched_yield();
    return !done;
}

// The receive must have its match, and not be made yet.
void probe(const struct transfer *t) {
    int found = one_in(2);
    if (t->owner != rank)
        return;
    MPI_Status status = blank_status();
    if (found)
        MUST(MPI_Probe(ADDRESS(t), &status));
    while (again(found))
        MUST(MPI_Iprobe(ADDRESS(t), &found, &status));
    judge_status(t, &status, t->message.count);
}

enum way { WAIT, TEST, WAITALL, TESTALL, WAITANY, TESTANY, WAITSOME, WAYS };

static int code_in(int code, const MPI_Status *status) {
    return status && class_of(code) == MPI_ERR_IN_STATUS ? status->MPI_ERROR : code;
}

static void complete_each(enum way way, int n, MPI_Request requests[], MPI_Status *statuses, int codes[]) {
    for (int i = 0; i < n; i++) {
        MPI_Status *status = statuses ? &statuses[i] : MPI_STATUS_IGNORE;
        int done = true;
        do
            codes[i] = way == WAIT ? MPI_Wait(&requests[i], status) : MPI_Test(&requests[i], &done, status);
        while (again(done));
    }
}

static void complete_together(enum way way, int n, MPI_Request requests[], MPI_Status *statuses, int codes[]) {
    MPI_Status *array = statuses ? statuses : MPI_STATUSES_IGNORE;
    int code, done = true;
    do
        code = way == WAITALL ? MPI_Waitall(n, requests, array) : MPI_Testall(n, requests, &done, array);
    while (again(done));
    for (int i = 0; i < n; i++)
        codes[i] = code_in(code, statuses ? &statuses[i] : NULL);
}

static void complete_in_any_order(enum way way, int n, MPI_Request requests[], MPI_Status *statuses, int codes[]) {
    for (;;) {
        MPI_Status got[n];
        int indices[n], count = 1, code;
        if (way == WAITSOME)
            code = MPI_Waitsome(n, requests, &count, indices, got);
        else if (way == WAITANY)
            code = MPI_Waitany(n, requests, indices, got);
        else
            code = MPI_Testany(n, requests, indices, &count, got);
        if (again(count))
            continue;
        if (count == MPI_UNDEFINED || indices[0] == MPI_UNDEFINED)
            return;
        for (int i = 0; i < count; i++) {
            codes[indices[i]] = code_in(code, &got[i]);
            if (statuses)
                statuses[indices[i]] = got[i];
        }
    }
}

// The transfers have one owner, and each is matched or cancelled. They are judged in the order of the list.
void complete(struct transfer *list[], int n) {
    enum way way = one_in(2) ? PICK(WAIT, TEST, WAITALL) : below(WAYS);
    int nulls = one_in(4), all = nulls + n;
    bool ignores = one_in(3);
    if (n == 0 || list[0]->owner != rank)
        return;
    MPI_Request requests[all];
    MPI_Status room[all];
    int codes[all];
    for (int i = 0; i < all; i++) {
        requests[i] = i < nulls ? MPI_REQUEST_NULL : list[i - nulls]->request;
        room[i] = blank_status();
        codes[i] = -1;
        ignores &= i < nulls || !truncates(list[i - nulls]);
    }
    (way <= TEST ? complete_each : way <= TESTALL ? complete_together : complete_in_any_order)(way, all, requests, ignores ? NULL : room, codes);
    for (int i = 0; i < all; i++) {
        if (way <= TESTALL) // in the other ways, timing decides which statuses get an error field
            note("way %d: source %d, error field %d", way, room[i].MPI_SOURCE, room[i].MPI_ERROR == BLANK ? -1 : class_of(room[i].MPI_ERROR));
        if (i < nulls)
            continue;
        if (list[i - nulls]->persistent)
            MUST(MPI_Request_free(&requests[i]));
        EXPECT(requests[i], MPI_REQUEST_NULL);
        judge(list[i - nulls], codes[i], ignores ? MPI_STATUS_IGNORE : &room[i]);
    }
}
