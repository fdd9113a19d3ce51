/* The questions that programs ask in their inner loops; see lane.h. An object
 * does not change while the program may use it, so these need no lock. */
#include "functions.h"
#include "lane.h"
#include "lane_transfer.h"
#include "local.h"
#include "runtime.h"

int gompi_lane_comm_rank(MPI_Comm comm)
{
    const struct comm *c = gompi_lane.answers ? find_comm(comm) : NULL;
    return c ? c->rank : -1;
}

int gompi_lane_comm_size(MPI_Comm comm)
{
    const struct comm *c = gompi_lane.answers ? find_comm(comm) : NULL;
    return c ? c->local : -1;
}

int gompi_lane_type_size(MPI_Datatype datatype)
{
    const struct datatype *d = gompi_lane.answers ? find_datatype(datatype) : NULL;
    return d ? d->size : -1;
}

int gompi_lane_get_count(const MPI_Status *status, MPI_Datatype datatype)
{
    int size = gompi_lane_type_size(datatype);
    if (size <= 0 || !status || status == MPI_STATUS_IGNORE || status->count_hi_and_cancelled || status->count_lo < 0)
        return -1;
    return status->count_lo % size ? -1 : status->count_lo / size;
}

double gompi_lane_wtime(void)
{
    double now = gompi_seconds(clock_gettime);
    if (gompi_lane.logs_clock && !gompi_forked())
        gompi_log_clock(&now);
    return now;
}
