! ranks: 4
include 'check.inc'
program topologies
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD
  integer :: kind

  call start()
  call MPI_TOPO_TEST(world, kind, ierr)
  call expect('no topology', kind, MPI_UNDEFINED)
  call cartesian()
  call graph()
  call finish()

contains

  subroutine cartesian()
    integer :: dims(2), coords(2), grid, row, n, source, dest, rank
    logical :: periods(2)
    dims = 0
    call MPI_DIMS_CREATE(12, 2, dims, ierr)
    call expect('dims', dims, [4, 3])
    call MPI_CART_MAP(world, 1, [3], [.true.], rank, ierr)
    call expect('cart_map', rank, merge(me, MPI_UNDEFINED, me < 3))
    call MPI_CART_CREATE(world, 2, [2, 2], [.false., .true.], .false., grid, ierr)
    call MPI_TOPO_TEST(grid, kind, ierr)
    call MPI_CARTDIM_GET(grid, n, ierr)
    periods = [.true., .false.]
    call MPI_CART_GET(grid, 2, dims, periods, coords, ierr)
    call expect('grid', [kind, n, dims, coords], [MPI_CART, 2, 2, 2, me/2, mod(me, 2)])
    call expect('first period', periods(1), .false.)
    call expect('second period', periods(2), .true.)
    call MPI_CART_COORDS(grid, 2, 2, coords, ierr)
    call expect('coords', coords, [1, 0])
    call MPI_CART_RANK(grid, [1, -1], rank, ierr)
    call expect('rank, wrapped', rank, 3)
    call MPI_CART_SHIFT(grid, 0, 1, source, dest, ierr)
    call expect('shift', [source, dest], merge([MPI_PROC_NULL, me + 2], [me - 2, MPI_PROC_NULL], me < 2))
    call MPI_CART_SUB(grid, [.false., .true.], row, ierr)
    call MPI_ALLGATHER(me, 1, MPI_INTEGER, coords, 1, MPI_INTEGER, row, ierr)
    call expect('row', coords, 2*(me/2) + [0, 1])
    call MPI_COMM_FREE(row, ierr)
    call MPI_COMM_FREE(grid, ierr)
  end subroutine

  ! A star around rank 0. The index array holds counts, so it is the same as in C.
  subroutine graph()
    integer, parameter :: index(4) = [3, 4, 5, 6], edges(6) = [1, 2, 3, 0, 0, 0]
    integer :: star, nodes, count, got_index(4), got_edges(6), rank
    call MPI_GRAPH_MAP(world, 4, index, edges, rank, ierr)
    call expect('graph_map', rank, me)
    call MPI_GRAPH_CREATE(world, 4, index, edges, .false., star, ierr)
    call MPI_TOPO_TEST(star, kind, ierr)
    call MPI_GRAPHDIMS_GET(star, nodes, count, ierr)
    call MPI_GRAPH_GET(star, 4, 6, got_index, got_edges, ierr)
    call expect('graph', [kind, nodes, count, got_index, got_edges], [MPI_GRAPH, 4, 6, index, edges])
    call MPI_GRAPH_NEIGHBORS_COUNT(star, 0, count, ierr)
    got_edges = -1
    call MPI_GRAPH_NEIGHBORS(star, 0, 3, got_edges, ierr)
    call expect('neighbours', [count, got_edges(1:4)], [3, 1, 2, 3, -1])
    call MPI_COMM_FREE(star, ierr)
  end subroutine

end program
