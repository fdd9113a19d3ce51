/* The point-to-point calls of the fast lane; see lane.h. */
#include "lane.h"

#include <pthread.h>
#if defined(__x86_64__)
#include <cpuid.h>
#endif

#include "functions.h"
#include "lane_receive.h"
#include "lane_send.h"

#define HANDLE_INDEX ((1u << 26) - 1)
#define REQUEST_BITS (1u << 31 | MPI_REQUEST_NULL)
#define LONG_STREAM 8
#define PAUSES_IN_STREAM 20

struct state gompi_lane;
bool gompi_lane_flushes;

/* A forked child shares the parent's rings, and must not touch them. */
static void close_in_child(void)
{
    gompi_lane.engine = NULL;
    gompi_lane.answers = 0;
}

void *gompi_lane_state(void)
{
    pthread_atfork(NULL, NULL, close_in_child);
#if defined(__x86_64__)
    unsigned features, unused;
    gompi_lane_flushes = __builtin_cpu_is("amd") && __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) && features & bit_CLFLUSHOPT;
#endif
    return &gompi_lane;
}

INLINE void set_status(MPI_Status *status, int source, int tag, int64_t bytes)
{
    status->count_lo = (int)bytes;
    status->count_hi_and_cancelled = (int)(bytes >> 32 << 1);
    status->MPI_SOURCE = source;
    status->MPI_TAG = tag;
}

INLINE void finish(struct engine *e, struct request *r, MPI_Request *handle, MPI_Status *status)
{
    if (status != MPI_STATUS_IGNORE && r->kind == KIND_RECEIVE)
        set_status(status, r->entry.key.source, r->entry.key.tag, r->total);
    else if (status != MPI_STATUS_IGNORE)
        set_status(status, MPI_ANY_SOURCE, MPI_ANY_TAG, 0);
    r->kind = KIND_UNUSED;
    table_give(&e->records, *handle & HANDLE_INDEX);
    *handle = MPI_REQUEST_NULL;
}

/* Ends a blocking receive, and leaves. */
INLINE int receive(struct engine *e, struct transfer *t, MPI_Status *status, int *code)
{
    if (!receive_whole(e, t))
        return leave(0);
    if (UNLIKELY(t->begun)) {
        MPI_Request handle = (MPI_Request)(REQUEST_BITS | t->begun);
        struct request *r = table_at(&e->records, t->begun);
        if (!spin(e, r, NULL, 1)) {
            leave(0);
            *code = gompi_cross(GOMPI_CALL_MPI_Wait, (gompi_word[]){(gompi_word)&handle, (gompi_word)status});
            return 1;
        }
        finish(e, r, &handle, status);
    } else if (status != MPI_STATUS_IGNORE) {
        set_status(status, t->key.source, t->key.tag, t->size);
    }
    return leave(1);
}

int gompi_lane_send(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm)
{
    struct transfer t;
    struct engine *e = enter();
    return e && leave(describe_send(&t, buf, count, datatype, dest, tag, find_comm(comm)) && send_eager(e, &t, DIALOGUE, NULL));
}

int gompi_lane_isend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    struct transfer t;
    struct engine *e = enter();
    if (!e)
        return 0;
    if (!request || !e->records.free || !describe_send(&t, buf, count, datatype, dest, tag, find_comm(comm)))
        return leave(0);
    const struct account *a = send_eager(e, &t, STREAM, NULL);
    if (!a)
        return leave(0);
    uint32_t id;
    new_request(e, KIND_SEND, &t, &id)->sequence = a->sent;
    *request = (MPI_Request)(REQUEST_BITS | id);
    return leave(1);
}

int gompi_lane_recv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                    MPI_Status *status, int *code)
{
    struct transfer t;
    struct engine *e = status ? enter() : NULL;
    return e && (describe_receive(&t, buf, count, datatype, source, tag, find_comm(comm)) ? receive(e, &t, status, code) : leave(0));
}

int gompi_lane_irecv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                     MPI_Request *request)
{
    struct transfer t;
    struct engine *e = enter();
    if (!e)
        return 0;
    if (!request || !e->records.free || !index_has_room(&e->posted.index) ||
        !describe_receive(&t, buf, count, datatype, source, tag, find_comm(comm)))
        return leave(0);
    enum outcome p = take_over(e, &t);
    if (p == NEEDS_GO)
        return leave(0);
    uint32_t id;
    struct request *r = new_request(e, KIND_RECEIVE, &t, &id);
    *request = (MPI_Request)(REQUEST_BITS | id);
    if (p == RECEIVED) {
        r->total = t.size;
    } else {
        r->state = STATE_POSTED;
        posted_add(e, id, &r->entry);
    }
    return leave(1);
}

int gompi_lane_sendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int *dest, int sendtag,
                        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                        MPI_Comm comm, MPI_Status *status, int *code)
{
    struct transfer out, in;
    struct engine *e = enter();
    if (!e)
        return 0;
    const struct comm *c = find_comm(comm);
    if (!status || !describe_send(&out, sendbuf, sendcount, sendtype, *dest, sendtag, c) ||
        !describe_receive(&in, recvbuf, recvcount, recvtype, source, recvtag, c) || !send_eager(e, &out, EXCHANGE, NULL))
        return leave(0);
    *dest = MPI_PROC_NULL;
    return receive(e, &in, status, code);
}

/* Returns a plain send or receive that has met nothing unusual so far. */
INLINE struct request *find_request(const struct engine *e, MPI_Request handle)
{
    uint32_t id = (uint32_t)handle ^ REQUEST_BITS;
    if (id - 1 >= e->records.len - 1 || !e->records.len || e->held)
        return NULL;
    struct request *r = table_at(&e->records, id);
    bool plain = r->kind == KIND_SEND || r->kind == KIND_RECEIVE;
    return plain && !r->failure && !(r->flags & (FLAG_DETACHED | FLAG_CANCELLED)) ? r : NULL;
}

/* Frees no request until all are done, so that Go can still take over. */
int gompi_lane_waitall(int count, MPI_Request requests[], MPI_Status statuses[])
{
    struct engine *e = count > 0 && requests && statuses ? enter() : NULL;
    if (!e)
        return 0;
    bool ignore = statuses == MPI_STATUSES_IGNORE;
    for (int i = 0; i < count; i++) {
        const struct request *r = find_request(e, requests[i]);
        /* A reader at the writer's heels takes each line from it twice. With many to come, nothing is lost by waiting. */
        int pauses = count - i >= LONG_STREAM && e->posted.index.count >= LONG_STREAM ? PAUSES_IN_STREAM : 1;
        if (r ? !spin(e, r, NULL, pauses) : !ignore || requests[i] != MPI_REQUEST_NULL)
            return leave(0);
    }
    for (int i = 0; i < count; i++) {
        if (requests[i] == MPI_REQUEST_NULL)
            continue;
        struct request *r = table_at(&e->records, requests[i] & HANDLE_INDEX);
        if (UNLIKELY(r->kind == KIND_UNUSED)) /* it is in the array twice */
            return leave(0);
        finish(e, r, &requests[i], ignore ? MPI_STATUS_IGNORE : &statuses[i]);
    }
    return leave(1);
}

int gompi_lane_test(MPI_Request *request, int *flag, MPI_Status *status)
{
    struct engine *e = request && flag && status ? enter() : NULL;
    if (!e)
        return 0;
    struct request *r = find_request(e, *request);
    enum outcome p = MOVED;
    for (int budget = POLL_BUDGET; r && r->state != STATE_DONE && p == MOVED && budget > 0; budget--)
        p = poll_rings(e, NULL);
    /* After a test that finds nothing, Go may have to yield or to nudge a peer, or to report a death. */
    if (!r || p == NEEDS_GO || (p == NOTHING && (!e->spins || (e->expecting | e->deaths) || may_be_remote(e, r->peer))))
        return leave(0);
    if ((*flag = r->state == STATE_DONE))
        finish(e, r, request, status);
    return leave(1);
}
