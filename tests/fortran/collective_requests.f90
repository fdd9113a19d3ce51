! ranks: 1 3
! The nonblocking and persistent collectives.
include 'check.inc'
program collective_requests
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD, int = MPI_INTEGER, none = MPI_INFO_NULL
  integer, parameter :: nonblocking = 1, persistent = 2
  integer, allocatable :: ranks(:), ones(:), backwards(:), bytes(:), types(:), sent(:)
  integer, allocatable, volatile :: got(:)
  integer :: i, root, form, request

  call start()
  allocate (ranks(np), ones(np), backwards(np), bytes(np), types(np), sent(np), got(np))
  ranks = [(i, i=0, np - 1)]
  ones = 1
  backwards = np - 1 - ranks
  bytes = 4*ranks
  types = int
  sent = 100*me + ranks
  root = np - 1
  do form = nonblocking, persistent
    call moving()
    call reducing()
  end do
  call finish()

contains

  subroutine moving()
    ierr = -1
    if (form == nonblocking) call MPI_IBARRIER(world, request, ierr)
    if (form == persistent) call MPI_BARRIER_INIT(world, none, request, ierr)
    call complete()

    got = sent
    if (form == nonblocking) call MPI_IBCAST(got(1), np, int, root, world, request, ierr)
    if (form == persistent) call MPI_BCAST_INIT(got(1), np, int, root, world, none, request, ierr)
    call complete()
    call expect('bcast', got, 100*root + ranks)

    got = sent
    if (form == nonblocking) call MPI_IGATHER(sent(1), 1, int, got(1), 1, int, root, world, request, ierr)
    if (form == persistent) call MPI_GATHER_INIT(sent(1), 1, int, got(1), 1, int, root, world, none, request, ierr)
    call complete()
    if (me == root) call expect('gather', got, 100*ranks)

    got = sent
    if (form == nonblocking) call MPI_IGATHERV(sent(1), 1, int, got(1), ones, backwards, int, root, world, request, ierr)
    if (form == persistent) &
      call MPI_GATHERV_INIT(sent(1), 1, int, got(1), ones, backwards, int, root, world, none, request, ierr)
    call complete()
    if (me == root) call expect('gatherv', got, 100*backwards)

    got = sent
    if (form == nonblocking) call MPI_ISCATTER(sent(1), 1, int, got(1), 1, int, root, world, request, ierr)
    if (form == persistent) call MPI_SCATTER_INIT(sent(1), 1, int, got(1), 1, int, root, world, none, request, ierr)
    call complete()
    call expect('scatter', got(1), 100*root + me)

    got = sent
    if (form == nonblocking) call MPI_ISCATTERV(sent(1), ones, backwards, int, got(1), 1, int, root, world, request, ierr)
    if (form == persistent) &
      call MPI_SCATTERV_INIT(sent(1), ones, backwards, int, got(1), 1, int, root, world, none, request, ierr)
    call complete()
    call expect('scatterv', got(1), 100*root + np - 1 - me)

    got = sent
    if (form == nonblocking) call MPI_IALLGATHER(sent(1), 1, int, got(1), 1, int, world, request, ierr)
    if (form == persistent) call MPI_ALLGATHER_INIT(sent(1), 1, int, got(1), 1, int, world, none, request, ierr)
    call complete()
    call expect('allgather', got, 100*ranks)

    got = sent
    if (form == nonblocking) call MPI_IALLGATHERV(sent(1), 1, int, got(1), ones, backwards, int, world, request, ierr)
    if (form == persistent) call MPI_ALLGATHERV_INIT(sent(1), 1, int, got(1), ones, backwards, int, world, none, request, ierr)
    call complete()
    call expect('allgatherv', got, 100*backwards)

    got = sent
    if (form == nonblocking) call MPI_IALLTOALL(sent(1), 1, int, got(1), 1, int, world, request, ierr)
    if (form == persistent) call MPI_ALLTOALL_INIT(sent(1), 1, int, got(1), 1, int, world, none, request, ierr)
    call complete()
    call expect('alltoall', got, 100*ranks + me)

    got = sent
    if (form == nonblocking) call MPI_IALLTOALLV(sent(1), ones, ranks, int, got(1), ones, backwards, int, world, request, ierr)
    if (form == persistent) &
      call MPI_ALLTOALLV_INIT(sent(1), ones, ranks, int, got(1), ones, backwards, int, world, none, request, ierr)
    call complete()
    call expect('alltoallv', got, 100*backwards + me)

    got = sent
    if (form == nonblocking) call MPI_IALLTOALLW(sent(1), ones, bytes, types, got(1), ones, bytes, types, world, request, ierr)
    if (form == persistent) &
      call MPI_ALLTOALLW_INIT(sent(1), ones, bytes, types, got(1), ones, bytes, types, world, none, request, ierr)
    call complete()
    call expect('alltoallw', got, 100*ranks + me)
  end subroutine

  subroutine reducing()
    got = sent
    if (form == nonblocking) call MPI_IREDUCE(sent(1), got(1), np, int, MPI_SUM, root, world, request, ierr)
    if (form == persistent) call MPI_REDUCE_INIT(sent(1), got(1), np, int, MPI_SUM, root, world, none, request, ierr)
    call complete()
    if (me == root) call expect('reduce', got, 100*sum(ranks) + np*ranks)

    got = sent
    if (form == nonblocking) call MPI_IALLREDUCE(MPI_IN_PLACE, got(1), np, int, MPI_MAX, world, request, ierr)
    if (form == persistent) call MPI_ALLREDUCE_INIT(MPI_IN_PLACE, got(1), np, int, MPI_MAX, world, none, request, ierr)
    call complete()
    call expect('allreduce', got, 100*(np - 1) + ranks)

    got = sent
    if (form == nonblocking) call MPI_IREDUCE_SCATTER(sent(1), got(1), ones, int, MPI_SUM, world, request, ierr)
    if (form == persistent) call MPI_REDUCE_SCATTER_INIT(sent(1), got(1), ones, int, MPI_SUM, world, none, request, ierr)
    call complete()
    call expect('reduce_scatter', got(1), 100*sum(ranks) + np*me)

    got = sent
    if (form == nonblocking) call MPI_IREDUCE_SCATTER_BLOCK(sent(1), got(1), 1, int, MPI_MIN, world, request, ierr)
    if (form == persistent) call MPI_REDUCE_SCATTER_BLOCK_INIT(sent(1), got(1), 1, int, MPI_MIN, world, none, request, ierr)
    call complete()
    call expect('reduce_scatter_block', got(1), me)

    got = sent
    if (form == nonblocking) call MPI_ISCAN(sent(1), got(1), 1, int, MPI_SUM, world, request, ierr)
    if (form == persistent) call MPI_SCAN_INIT(sent(1), got(1), 1, int, MPI_SUM, world, none, request, ierr)
    call complete()
    call expect('scan', got(1), 100*sum(ranks(1:me + 1)))

    got = sent
    if (form == nonblocking) call MPI_IEXSCAN(sent(1), got(1), 1, int, MPI_SUM, world, request, ierr)
    if (form == persistent) call MPI_EXSCAN_INIT(sent(1), got(1), 1, int, MPI_SUM, world, none, request, ierr)
    call complete()
    if (me > 0) call expect('exscan', got(1), 100*sum(ranks(1:me)))
  end subroutine

  subroutine complete()
    call expect('ierror', ierr, MPI_SUCCESS)
    if (form == persistent) call MPI_START(request, ierr)
    call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
    if (form == persistent) call MPI_REQUEST_FREE(request, ierr)
    call expect('request', request, MPI_REQUEST_NULL)
  end subroutine

end program
