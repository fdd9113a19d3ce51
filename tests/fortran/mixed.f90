! ranks: 1 2
! peers: no
! Fortran and C in one program, whose MPI_Init is C's. The C half is mixed.c.
include 'check.inc'
program mixed
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD
  logical, external :: c_knows_sentinels
  integer, external :: c_profiled_calls, c_read_int
  integer(8), external :: c_read_address
  integer :: status(MPI_STATUS_SIZE), envelope(3), key, total, got
  integer(MPI_ADDRESS_KIND) :: value
  logical :: flag

  call c_init()
  call expect('C knows the sentinels before any Fortran call', &
              c_knows_sentinels(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE), .true.)
  call find_place()

  total = 1
  call MPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, world, ierr)
  call expect('the profiler sees one call, in place', [total, c_profiled_calls()], [np, 1])
  call PMPI_ALLREDUCE(MPI_IN_PLACE, total, 1, MPI_INTEGER, MPI_SUM, world, ierr)
  call expect('and none through PMPI', [total, c_profiled_calls()], [np*np, 1])

  call MPI_SENDRECV(me, 1, MPI_INTEGER, right, 6, got, 1, MPI_INTEGER, left, 6, world, status, ierr)
  call c_read_status(status, envelope)
  call expect('status in C', envelope, [left, 6, 1])

  ! C reads a Fortran attribute through a pointer to an integer of its width.
  call MPI_COMM_CREATE_KEYVAL(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, 0_8, ierr)
  call MPI_ATTR_PUT(world, key, -42, ierr)
  call expect('INTEGER attribute in C', c_read_int(world, key), -42)
  call MPI_COMM_SET_ATTR(world, key, 2_8**40, ierr)
  call expect('address attribute in C', c_read_address(world, key), 2_8**40)

  ! Fortran reads a C attribute as the pointer's own bits.
  call c_store_pointer(world, key, total)
  call MPI_COMM_GET_ATTR(world, key, value, flag, ierr)
  call expect('C attribute as an address', value, loc(total))
  call MPI_ATTR_GET(world, key, got, flag, ierr)
  call expect('C attribute as an INTEGER', got, transfer(value, 0))
  call finish()
end program
