! Built with gfortran's traps and backtrace handlers, which must work as ever.
! The argument names a scenario.
program guest
  implicit none
  include 'mpif.h'
  character(20) :: scenario
  integer :: ierr, np, i, vector, lengths(4096), offsets(4096)
  double precision :: x, y

  call get_command_argument(1, scenario)
  call MPI_INIT(ierr)
  call MPI_COMM_SIZE(MPI_COMM_WORLD, np, ierr)

  ! Enough garbage to run the collector.
  lengths = [(1 + mod(i, 2), i = 1, size(lengths))]
  offsets = [(4 * i, i = 1, size(offsets))]
  do i = 1, 100
    call MPI_TYPE_INDEXED(size(lengths), lengths, offsets, MPI_INTEGER, vector, ierr)
    call MPI_TYPE_FREE(vector, ierr)
  end do

  select case (scenario)
  case ('sentinels')
    x = 2
    call MPI_ALLREDUCE(MPI_IN_PLACE, x, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierr)
    if (nint(x) /= 2 * np) stop 1
    MPI_STATUS_IGNORE = -9
    call MPI_SENDRECV_REPLACE(x, 1, MPI_DOUBLE_PRECISION, 0, 3, 0, 3, MPI_COMM_SELF, MPI_STATUS_IGNORE, ierr)
    if (any(MPI_STATUS_IGNORE /= -9)) stop 2
  case ('overflow')
    x = huge(x)
    y = x
    call MPI_REDUCE_LOCAL(x, y, 1, MPI_DOUBLE_PRECISION, MPI_SUM, ierr)
  case default
    stop 3
  end select
  call MPI_FINALIZE(ierr)
  print '(a)', 'passed'
end program
