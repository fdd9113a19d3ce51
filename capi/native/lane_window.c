/* Transfers to and from windows in shared memory, as in impl/rma; see lane.h. */
#include "lane.h"
#include "lane_kernels.h"

#define MOST_BYTES 2048 /* of an accumulate */
/* With a core for each rank, nobody waits for this one to yield. */
#define SYNCS_PER_POLL (16 * SYNCS_PER_YIELD)

INLINE struct window_shortcut *find_window(MPI_Win handle, int rank)
{
    const struct window *w = &gompi_lane.windows[handle & (WINDOW_SLOTS - 1)];
    struct window_shortcut *s = w->shortcut;
    return w->handle == handle && handle && (unsigned)rank < (unsigned)s->ranks ? s : NULL;
}

INLINE bool is_locked(const struct window_shortcut *s, int rank) { return s->locked_all || (s->holds && ((uint8_t *)s->holds)[rank]); }

/* Returns the target's memory, if the access may go ahead. */
INLINE void *locate(struct window_shortcut *s, int rank, MPI_Aint disp, int64_t bytes)
{
    if (!s || !bytes || !(s->fenced || is_locked(s, rank)))
        return NULL;
    const struct part *p = (const struct part *)s->parts + rank;
    int64_t offset;
    if (disp < 0 || __builtin_mul_overflow(disp, p->unit, &offset) || offset > p->size - bytes)
        return NULL;
    s->issued = s->fenced;
    return (char *)p->base + offset;
}

int gompi_lane_move(int puts, const void *origin, MPI_Count count, MPI_Datatype datatype, int rank, MPI_Aint disp,
                    MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win)
{
    struct transfer t;
    if (count != target_count || datatype != target_datatype || !enter())
        return 0;
    void *target = describe_buffer(&t, origin, count, datatype) ? locate(find_window(win, rank), rank, disp, t.size) : NULL;
    if (target)
        memmove(puts ? target : t.buf, puts ? t.buf : target, t.size);
    return leave(target != NULL);
}

int gompi_lane_accumulate(const void *origin, void *result, MPI_Count count, MPI_Datatype datatype, int rank,
                          MPI_Aint disp, MPI_Op op, MPI_Win win)
{
    struct transfer t;
    if (!enter())
        return 0;
    kernel *combine = kernel_for(datatype);
    struct window_shortcut *s = find_window(win, rank);
    bool known = has_kernel(op) || op == MPI_REPLACE || (op == MPI_NO_OP && result);
    if (!known || !combine || !describe_buffer(&t, op == MPI_NO_OP ? result : origin, count, datatype) || t.size > MOST_BYTES)
        return leave(0);
    void *target = locate(s, rank, disp, t.size);
    int32_t unguarded = 0, *guard = target ? (int32_t *)((char *)s->guards + (int64_t)rank * GUARD_STRIDE) : NULL;
    if (!guard || !__atomic_compare_exchange_n(guard, &unguarded, 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED))
        return leave(0);
    char before[MOST_BYTES]; /* programs do pass one variable as origin and result */
    copy(before, target, t.size);
    if (op == MPI_REPLACE)
        memmove(target, origin, t.size);
    else if (op != MPI_NO_OP)
        combine(op, origin, before, target, t.size);
    PUBLISH(guard, 0);
    if (result)
        copy(result, before, t.size);
    return leave(1);
}

int gompi_lane_flush(int rank, MPI_Win win)
{
    const struct engine *e = enter();
    if (!e)
        return 0;
    struct window_shortcut *s = find_window(win, rank);
    if (!s || !is_locked(s, rank) || (s->syncs + 1) % (e->spins ? SYNCS_PER_POLL : SYNCS_PER_YIELD) == 0)
        return leave(0);
    s->syncs++;
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    return leave(1);
}
