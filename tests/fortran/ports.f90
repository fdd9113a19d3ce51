! ranks: 2
include 'check.inc'
program ports
  use check
  implicit none
  include 'mpif.h'
  interface
    integer(c_int) function socket_to_other(rank) bind(c)
      use iso_c_binding
      integer(c_int), value :: rank
    end function
  end interface
  character(MPI_MAX_PORT_NAME) :: port
  integer :: inter

  call start()
  call MPI_COMM_SET_ERRHANDLER(MPI_COMM_SELF, MPI_ERRORS_RETURN, ierr)
  port = repeat('x', len(port))
  if (me == 0) then
    call MPI_OPEN_PORT(MPI_INFO_NULL, port, ierr)
    call expect('padding', port(len(port):), ' ')
  end if
  call MPI_BCAST(port, len(port), MPI_CHARACTER, 0, MPI_COMM_WORLD, ierr)
  if (me == 0) then
    call MPI_COMM_ACCEPT(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, inter, ierr)
  else
    call MPI_COMM_CONNECT(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, inter, ierr)
  end if
  call use_and_disconnect('port')
  if (me == 0) then
    call MPI_CLOSE_PORT(port, ierr)
    call expect('close', ierr, MPI_SUCCESS)
    call MPI_COMM_CONNECT(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, inter, ierr)
    call expect_class('closed port', ierr, MPI_ERR_PORT)
  end if

  call MPI_COMM_JOIN(socket_to_other(me), inter, ierr)
  call use_and_disconnect('join')
  call finish()

contains

  subroutine use_and_disconnect(what)
    character(*), intent(in) :: what
    integer :: other
    call expect(what, ierr, MPI_SUCCESS)
    call MPI_ALLREDUCE(me, other, 1, MPI_INTEGER, MPI_SUM, inter, ierr)
    call expect(what, other, 1 - me)
    call MPI_COMM_DISCONNECT(inter, ierr)
    call expect(what, inter, MPI_COMM_NULL)
  end subroutine

end program
