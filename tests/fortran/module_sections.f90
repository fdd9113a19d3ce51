! The mpi module takes sections with gaps in nonblocking calls, and a profiler in C sees each call once.
! ranks: 1 3
! flags: -O2
! peers: no
include 'check.inc'

module shapes
  implicit none
  type polygon
    integer :: corners = 0, colour = 0
  contains
    procedure :: colour_offset
  end type
contains
  integer function colour_offset(self)
    use mpi
    class(polygon) :: self
    integer(MPI_ADDRESS_KIND) :: base, colour
    integer :: ierror
    call MPI_Get_address(self, base, ierror)
    call MPI_Get_address(self%colour, colour, ierror)
    colour_offset = int(colour - base)
  end function
end module

program module_sections
  use check
  use mpi
  implicit none
  interface
    integer(c_int) function profiled_calls() bind(C)
      use, intrinsic :: iso_c_binding
    end function
  end interface
  integer, asynchronous :: sent(12), got(3, 4)
  type particle
    real(8) :: mass
    integer :: id
  end type
  type(particle), asynchronous :: particles(3)
  character(4), asynchronous :: names(2)
  integer :: i, round, requests(2)

  call start()
  call expect('the constants', MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING, .true.)
  sent = [(100 * me + i, i = 1, 12)]

  got = 0
  call MPI_Irecv(got(2, :), 4, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
  call MPI_Isend(sent(12:1:-3), 4, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2), ierr)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
  call expect('a row', [got], [(0, 100 * left + i, 0, i = 12, 3, -3)])
  call expect('calls that the profiler saw', profiled_calls(), 2)

  got = 0
  call PMPI_Irecv(got(3, :), 4, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
  call PMPI_Isend(sent(2), 4, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2), ierr)
  call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
  call expect('a row from an element on', [got], [(0, 0, 100 * left + i, i = 2, 5)])
  call expect('calls that the profiler saw, after the PMPI_ names', profiled_calls(), 2)

  got = 1
  call MPI_Iallreduce(MPI_IN_PLACE, got(1, ::2), 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, requests(1), ierr)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierr)
  call expect('a collective in place', [got], [(np, 1, 1, 1, 1, 1, i = 1, 2)])
  call expect('calls that the profiler saw, after a collective', profiled_calls(), 3)
  call MPI_Ssend(sent, 12, MPI_INTEGER, MPI_PROC_NULL, 0, MPI_COMM_WORLD, ierr)
  call expect('calls that the profiler saw, with one under its name in mpif.h', profiled_calls(), 4)

  call MPI_Recv_init(got(::2, 1), 2, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
  call MPI_Send_init(sent(1::6), 2, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2), ierr)
  do round = 1, 2
    sent = [(round * i, i = 1, 12)]
    call MPI_Startall(2, requests, ierr)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
    call expect('a persistent request', got(:, 1), [round, 1, 7 * round])
  end do
  call MPI_Request_free(requests(1), ierr)
  call MPI_Request_free(requests(2), ierr)

  particles = particle(1, 0)
  call MPI_Irecv(particles%id, 3, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
  call MPI_Barrier(MPI_COMM_WORLD, ierr)
  call MPI_Send([4, 5, 6], 3, MPI_INTEGER, right, 0, MPI_COMM_WORLD, ierr)
  call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierr)
  call expect('a component', [particles%id, int(particles%mass)], [4, 5, 6, 1, 1, 1])

  names = '....'
  call exchange('abcdef', names, got(1, 2))
  call expect('strings of assumed length and size', names(1) // names(2), '.abcdef.')
  call addresses_of_objects()
  call finish()

contains

  subroutine addresses_of_objects()
    use shapes
    type(polygon) :: fixed(3)
    class(polygon), allocatable :: many(:)
    class(*), allocatable :: anything
    integer(MPI_ADDRESS_KIND) :: at(5)
    allocate (many(3))
    call expect('a program with a CLASS(*) links', same_type_as(anything, many), .false.)
    call expect('the address of a CLASS variable', fixed(2)%colour_offset(), 4)
    call MPI_Get_address(fixed, at(1), ierr)
    call MPI_Get_address(fixed(3:1:-2), at(2), ierr)
    call MPI_Get_address(many, at(3), ierr)
    call MPI_Get_address(many(2), at(4), ierr)
    call MPI_Get_address(MPI_BOTTOM, at(5), ierr)
    at(1:2) = at(1:2) - loc(fixed)
    at(3:4) = at(3:4) - loc(many(1)%corners)
    call expect('addresses of objects', int(at), [0, 16, 0, 8, 0])
  end subroutine

  subroutine exchange(from, to, matrix)
    character(*), asynchronous :: from, to(*)
    integer :: matrix(3, *)
    call MPI_Irecv(to(1)(2:2), len(from), MPI_CHARACTER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Isend(from, len(from), MPI_CHARACTER, right, 0, MPI_COMM_WORLD, requests(2), ierr)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, ierr)
    matrix(:, :2) = me
    call MPI_Ibcast(matrix, 6, MPI_INTEGER, np - 1, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE, ierr)
    call expect('a matrix of assumed size', [matrix(:, :2)], [(np - 1, i = 1, 6)])
  end subroutine

end program
