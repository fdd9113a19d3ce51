/* How the fast lane takes the engine and reads the arguments of a transfer. */
#ifndef GOMPI_LANE_TRANSFER_H
#define GOMPI_LANE_TRANSFER_H

#include "crossing.h"
#include "lane_copy.h"
#include "lane_engine.h"

extern __attribute__((visibility("hidden"))) struct state gompi_lane;

INLINE struct owner_word *owner(void) { return gompi_lane.owner; }

INLINE int leave(int result)
{
    if (!UNLIKELY(gompi_lane.threads))
        PUBLISH(&owner()->in_lane, 0);
    else if (__atomic_exchange_n(&owner()->lock, UNLOCKED, __ATOMIC_RELEASE) == WANTED)
        syscall(SYS_futex, &owner()->lock, FUTEX_WAKE, 1);
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    gompi_inside = 0;
    return result;
}

/* Takes the engine. With one thread in MPI that needs no atomic instruction,
 * which would wait for the last message's cache line; see ch3.OwnerWord. */
INLINE struct engine *enter(void)
{
    struct engine *e = gompi_lane.engine;
    if (UNLIKELY(!e || gompi_inside))
        return NULL;
    gompi_inside = 1;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (UNLIKELY(gompi_lane.threads)) {
        uint32_t unlocked = UNLOCKED;
        if (!__atomic_compare_exchange_n(&owner()->lock, &unlocked, LOCKED, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {
            gompi_inside = 0;
            return NULL;
        }
    } else {
        __atomic_store_n(&owner()->in_lane, 1, __ATOMIC_RELAXED);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        /* A new session may have turned locking on since the look above. */
        if (UNLIKELY(LOAD(&owner()->lock) != UNLOCKED || LOAD(&gompi_lane.threads))) {
            PUBLISH(&owner()->in_lane, 0);
            gompi_inside = 0;
            return NULL;
        }
    }
    /* Only Go wakes other threads whose requests complete, knows which peers have failed, and reads news. */
    return UNLIKELY(e->waiters | e->failures | __atomic_load_n(&e->news, __ATOMIC_RELAXED)) ? (leave(0), NULL) : e;
}

/* As lane.slot in Go, but any slot will do for a handle that has none. */
INLINE unsigned slot_of(int handle) { return handle >= 0 ? handle & 0xff : 256 + (handle & (LANE_SLOTS - 1)); }

INLINE const struct comm *find_comm(MPI_Comm handle)
{
    const struct comm *c = &gompi_lane.comms[slot_of(handle)];
    return c->handle == handle && handle ? c : NULL;
}

INLINE const struct datatype *find_datatype(MPI_Datatype handle)
{
    const struct datatype *d = &gompi_lane.datatypes[slot_of(handle)];
    return d->handle == handle && handle ? d : NULL;
}

/* One side of a transfer, with its arguments checked. */
struct transfer {
    void *buf;
    int64_t size;
    int64_t least; /* in a collective, where a shorter message is left to Go */
    struct key key;
    int peer;       /* -1 for any */
    uint32_t begun; /* the request that a blocking receive became, for a message in parts */
};

INLINE bool describe_buffer(struct transfer *t, const void *buf, MPI_Count count, MPI_Datatype handle)
{
    const struct datatype *d = find_datatype(handle);
    if (UNLIKELY(!d))
        return false;
    t->buf = (void *)buf;
    t->least = t->begun = 0;
    t->size = (int64_t)(uint32_t)count * d->size;
    /* The first comparison of buf catches NULL and MPI_IN_PLACE. */
    return (uint64_t)count <= INT_MAX && ((uintptr_t)buf + 1 > 1 || count == 0);
}

INLINE bool describe_send(struct transfer *t, const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag,
                          const struct comm *c)
{
    if (!c || (unsigned)dest >= (unsigned)c->size || tag < 0)
        return false;
    t->key = (struct key){c->context, c->rank, tag};
    t->peer = c->first + dest * c->stride;
    return describe_buffer(t, buf, count, datatype);
}

INLINE bool describe_receive(struct transfer *t, void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag,
                             const struct comm *c)
{
    if (!c || ((unsigned)source >= (unsigned)c->size && source != MPI_ANY_SOURCE) || (tag < 0 && tag != MPI_ANY_TAG))
        return false;
    t->key = (struct key){c->context, source, tag};
    t->peer = source == MPI_ANY_SOURCE ? -1 : c->first + source * c->stride;
    return describe_buffer(t, buf, count, datatype);
}

#endif
