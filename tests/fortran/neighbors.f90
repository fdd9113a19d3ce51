! ranks: 3 4
! Distributed graphs and the neighbourhood collectives.
include 'check.inc'
program neighbors
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD, int = MPI_INTEGER, none = MPI_INFO_NULL
  integer, parameter :: blocking = 0, nonblocking = 1, persistent = 2
  integer, parameter :: ones(2) = 1, swapped(2) = [1, 0], types(2) = int
  integer(MPI_ADDRESS_KIND), parameter :: bytes(2) = [4, 0]
  integer :: ring, form, request, sent(2), from(2), to(2), indegree, outdegree
  integer, volatile :: got(2)
  logical :: weighted

  call start()
  call weights()
  from = [left, right]
  to = [right, left]
  call MPI_DIST_GRAPH_CREATE_ADJACENT(world, 2, from, MPI_UNWEIGHTED, 2, to, MPI_UNWEIGHTED, none, .false., ring, ierr)
  call MPI_DIST_GRAPH_NEIGHBORS_COUNT(ring, indegree, outdegree, weighted, ierr)
  call expect('degrees', [indegree, outdegree], [2, 2])
  call expect('unweighted', weighted, .false.)
  sent = 10*me + [0, 1]
  do form = blocking, persistent
    call exchanges()
  end do
  call MPI_COMM_FREE(ring, ierr)
  call finish()

contains

  ! Rank 0 describes one edge, from rank 1 to rank 2.
  subroutine weights()
    integer :: graph, kind, weight(1), in_weight
    weight = 7
    if (me == 0) then
      call MPI_DIST_GRAPH_CREATE(world, 1, [1], [1], [2], weight, none, .false., graph, ierr)
    else
      call MPI_DIST_GRAPH_CREATE(world, 0, [0], [0], [0], MPI_WEIGHTS_EMPTY, none, .false., graph, ierr)
    end if
    call MPI_TOPO_TEST(graph, kind, ierr)
    call MPI_DIST_GRAPH_NEIGHBORS_COUNT(graph, indegree, outdegree, weighted, ierr)
    call expect('graph', [kind, indegree, outdegree], [MPI_DIST_GRAPH, merge(1, 0, me == 2), merge(1, 0, me == 1)])
    call expect('weighted', weighted, .true.)
    call MPI_DIST_GRAPH_NEIGHBORS(graph, 1, from, in_weight, 1, to, MPI_UNWEIGHTED, ierr)
    if (me == 1) call expect('destination', to(1), 2)
    if (me == 2) call expect('source', [from(1), in_weight], [1, 7])
    call expect('MPI_UNWEIGHTED is never written', MPI_UNWEIGHTED, [0])
    call MPI_COMM_FREE(graph, ierr)
  end subroutine

  subroutine exchanges()
    got = -1
    if (form == blocking) call MPI_NEIGHBOR_ALLGATHER(sent(1), 1, int, got(1), 1, int, ring, ierr)
    if (form == nonblocking) call MPI_INEIGHBOR_ALLGATHER(sent(1), 1, int, got(1), 1, int, ring, request, ierr)
    if (form == persistent) call MPI_NEIGHBOR_ALLGATHER_INIT(sent(1), 1, int, got(1), 1, int, ring, none, request, ierr)
    call complete()
    call expect('neighbor_allgather', got, 10*[left, right])

    got = -1
    if (form == blocking) call MPI_NEIGHBOR_ALLGATHERV(sent(1), 1, int, got(1), ones, swapped, int, ring, ierr)
    if (form == nonblocking) call MPI_INEIGHBOR_ALLGATHERV(sent(1), 1, int, got(1), ones, swapped, int, ring, request, ierr)
    if (form == persistent) &
      call MPI_NEIGHBOR_ALLGATHERV_INIT(sent(1), 1, int, got(1), ones, swapped, int, ring, none, request, ierr)
    call complete()
    call expect('neighbor_allgatherv', got, 10*[right, left])

    got = -1
    if (form == blocking) call MPI_NEIGHBOR_ALLTOALL(sent(1), 1, int, got(1), 1, int, ring, ierr)
    if (form == nonblocking) call MPI_INEIGHBOR_ALLTOALL(sent(1), 1, int, got(1), 1, int, ring, request, ierr)
    if (form == persistent) call MPI_NEIGHBOR_ALLTOALL_INIT(sent(1), 1, int, got(1), 1, int, ring, none, request, ierr)
    call complete()
    call expect('neighbor_alltoall', got, [10*left, 10*right + 1])

    got = -1
    if (form == blocking) call MPI_NEIGHBOR_ALLTOALLV(sent(1), ones, swapped, int, got(1), ones, swapped, int, ring, ierr)
    if (form == nonblocking) &
      call MPI_INEIGHBOR_ALLTOALLV(sent(1), ones, swapped, int, got(1), ones, swapped, int, ring, request, ierr)
    if (form == persistent) &
      call MPI_NEIGHBOR_ALLTOALLV_INIT(sent(1), ones, swapped, int, got(1), ones, swapped, int, ring, none, request, ierr)
    call complete()
    call expect('neighbor_alltoallv', got, [10*right, 10*left + 1])

    got = -1
    if (form == blocking) call MPI_NEIGHBOR_ALLTOALLW(sent(1), ones, bytes, types, got(1), ones, bytes, types, ring, ierr)
    if (form == nonblocking) &
      call MPI_INEIGHBOR_ALLTOALLW(sent(1), ones, bytes, types, got(1), ones, bytes, types, ring, request, ierr)
    if (form == persistent) &
      call MPI_NEIGHBOR_ALLTOALLW_INIT(sent(1), ones, bytes, types, got(1), ones, bytes, types, ring, none, request, ierr)
    call complete()
    call expect('neighbor_alltoallw', got, [10*right, 10*left + 1])
  end subroutine

  subroutine complete()
    call expect('ierror', ierr, MPI_SUCCESS)
    if (form == blocking) return
    if (form == persistent) call MPI_START(request, ierr)
    call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
    if (form == persistent) call MPI_REQUEST_FREE(request, ierr)
    call expect('request', request, MPI_REQUEST_NULL)
  end subroutine

end program
