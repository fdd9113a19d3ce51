/* The fast lane: the commonest operations, without entering Go.
 *
 * Each function returns nonzero if it has completed the call successfully.
 * Otherwise the call goes to Go as if the lane had only made progress; that is
 * also how every bad argument gets its error. Only a receive whose sender stalls
 * in mid-message is finished by Go from within the lane, and may set *code. */
#ifndef GOMPI_LANE_H
#define GOMPI_LANE_H

#include "mpi.h"

#pragma GCC visibility push(hidden)

int gompi_lane_send(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm);
int gompi_lane_isend(const void *buf, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
                     MPI_Request *request);
int gompi_lane_recv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                    MPI_Status *status, int *code);
int gompi_lane_irecv(void *buf, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm,
                     MPI_Request *request);

/* If only the send is done, *dest becomes MPI_PROC_NULL. */
int gompi_lane_sendrecv(const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, int *dest, int sendtag,
                        void *recvbuf, MPI_Count recvcount, MPI_Datatype recvtype, int source, int recvtag,
                        MPI_Comm comm, MPI_Status *status, int *code);

int gompi_lane_waitall(int count, MPI_Request requests[], MPI_Status statuses[]);
int gompi_lane_test(MPI_Request *request, int *flag, MPI_Status *status);

/* These return their answer, or -1. GOMPI_LANE_ANSWER stores it in an output of any width. */
int gompi_lane_comm_rank(MPI_Comm comm);
int gompi_lane_comm_size(MPI_Comm comm);
int gompi_lane_type_size(MPI_Datatype datatype);
int gompi_lane_get_count(const MPI_Status *status, MPI_Datatype datatype);

#define GOMPI_LANE_ANSWER(output, query) \
    __extension__({ int answer = (query); answer >= 0 && (output) && (*(output) = answer, 1); })

double gompi_lane_wtime(void);

/* These may stop halfway, and tell Go how far they came. */
int gompi_lane_barrier(MPI_Comm comm);
/* Without a root it is an allreduce. */
int gompi_lane_reduce(const void *sendbuf, void *recvbuf, MPI_Count count, MPI_Datatype datatype, MPI_Op op, const int *root,
                      MPI_Comm comm);
/* An alltoall, or else an allgather. */
int gompi_lane_exchange(int alltoall, const void *sendbuf, MPI_Count sendcount, MPI_Datatype sendtype, void *recvbuf,
                        MPI_Count recvcount, MPI_Datatype recvtype, MPI_Comm comm);
int gompi_lane_bcast(void *buffer, MPI_Count count, MPI_Datatype datatype, int root, MPI_Comm comm);

/* A put, or else a get. */
int gompi_lane_move(int puts, const void *origin, MPI_Count count, MPI_Datatype datatype, int rank, MPI_Aint disp,
                    MPI_Count target_count, MPI_Datatype target_datatype, MPI_Win win);
/* It fetches unless result is NULL. */
int gompi_lane_accumulate(const void *origin, void *result, MPI_Count count, MPI_Datatype datatype, int rank,
                          MPI_Aint disp, MPI_Op op, MPI_Win win);
int gompi_lane_flush(int rank, MPI_Win win);

int gompi_lane_alloc_mem(MPI_Aint size, MPI_Info info, void *baseptr);
int gompi_lane_free_mem(const void *base);

/* Returns the lane.State for Go to fill in. */
void *gompi_lane_state(void);

#pragma GCC visibility pop

#endif
