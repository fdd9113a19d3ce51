/* MPI_Alloc_mem and MPI_Free_mem for blocks that come and go; see lane.h and capi/lane/blocks.go. */
#include "lane.h"
#include "lane_transfer.h"

#define FOR_BLOCKS(b) for (struct block *b = gompi_lane.blocks; b < (struct block *)(&gompi_lane.blocks + 1); b++)

int gompi_lane_alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr)
{
    if (info != MPI_INFO_NULL || !baseptr || !enter())
        return 0;
    FOR_BLOCKS(b)
        if (b->idle && b->size == size) {
            b->idle = false;
            memcpy(baseptr, &b->base, sizeof b->base);
            return leave(1);
        }
    return leave(0);
}

int gompi_lane_free_mem(const void *base)
{
    if (!base || !enter())
        return 0;
    FOR_BLOCKS(b)
        if (b->base == base && !b->idle)
            return leave(b->idle = true);
    return leave(0);
}
