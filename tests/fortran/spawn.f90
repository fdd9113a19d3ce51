! Spawning passes lists of padded strings, and children find the names that their parents publish.
! ranks: 0 2
include 'check.inc'

program spawn
  use check
  implicit none
  include 'mpif.h'
  character(1000) :: self, commands(2)
  character(12) :: arguments(3), lists(2, 3), unique
  character(40) :: service
  character(MPI_MAX_PORT_NAME) :: port
  integer :: parent, children, codes(3), code

  call start()
  call MPI_COMM_GET_PARENT(parent, ierr)
  if (parent /= MPI_COMM_NULL) then
    call child()
    call MPI_FINALIZE(ierr)
  else
    call parents()
    call finish()
  end if

contains

  subroutine parents()
    call get_command_argument(0, self)
    write (unique, '(i0)') getpid()
    service = ' fortran '//unique
    if (me == 0) call MPI_PUBLISH_NAME(service, MPI_INFO_NULL, 'a port  ', ierr)

    arguments = [character(12) :: ' one two', 'three', ' ']
    codes = -1
    call MPI_COMM_SPAWN(self, arguments, 2, MPI_INFO_NULL, 0, MPI_COMM_WORLD, children, codes, ierr)
    call expect('codes of a spawn', codes, [MPI_SUCCESS, MPI_SUCCESS, -1])
    call meet([character(40) :: '<one two><three>', '<one two><three>'])
    call MPI_COMM_SPAWN(self, MPI_ARGV_NULL, 1, MPI_INFO_NULL, np - 1, MPI_COMM_WORLD, children, MPI_ERRCODES_IGNORE, ierr)
    call meet([character(40) :: ''])

    commands = self
    lists(1, :) = [character(12) :: 'a', 'b', ' ']
    lists(2, :) = [character(12) :: 'c', ' ', 'unread']
    codes = -1
    call MPI_COMM_SPAWN_MULTIPLE(2, commands, lists, [1, 1], [MPI_INFO_NULL, MPI_INFO_NULL], 0, MPI_COMM_WORLD, &
                                 children, codes, ierr)
    call expect('codes of a multiple spawn', codes, [MPI_SUCCESS, MPI_SUCCESS, -1])
    call meet([character(40) :: '<a><b>', '<c>'])

    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierr)
    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_SELF, MPI_ERRORS_RETURN, ierr)
    call MPI_COMM_SPAWN('./missing', MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, children, codes, code)
    call expect_class('a missing program', code, MPI_ERR_SPAWN)
    call expect_class('its code', codes(1), MPI_ERR_SPAWN)
    if (me /= 0) return
    call MPI_UNPUBLISH_NAME(service, MPI_INFO_NULL, 'a port', code)
    call expect('unpublishing', code, MPI_SUCCESS)
    call MPI_LOOKUP_NAME(service, MPI_INFO_NULL, port, code)
    call expect_class('an unpublished name', code, MPI_ERR_NAME)
  end subroutine

  subroutine meet(wanted)
    character(40), intent(in) :: wanted(:)
    character(40) :: text
    integer :: i
    do i = 1, merge(size(wanted), 0, me == 0)
      call MPI_SEND(service, 40, MPI_CHARACTER, i - 1, 0, children, ierr)
      call MPI_RECV(text, 40, MPI_CHARACTER, i - 1, 0, children, MPI_STATUS_IGNORE, ierr)
      call expect('the arguments of a child', text, wanted(i))
    end do
    call MPI_COMM_REMOTE_SIZE(children, i, ierr)
    call expect('the number of children', i, size(wanted))
    call MPI_COMM_DISCONNECT(children, ierr)
  end subroutine

  subroutine child()
    character(40) :: text, argument
    integer :: i, length
    text = ''
    do i = 1, command_argument_count()
      call get_command_argument(i, argument, length)
      text = trim(text)//'<'//argument(:length)//'>'
    end do
    call MPI_RECV(service, 40, MPI_CHARACTER, 0, 0, parent, MPI_STATUS_IGNORE, ierr)
    port = repeat('x', len(port))
    call MPI_LOOKUP_NAME(service, MPI_INFO_NULL, port, ierr)
    call expect('the published port', port, 'a port')
    call MPI_SEND(text, 40, MPI_CHARACTER, 0, 0, parent, ierr)
    call MPI_COMM_DISCONNECT(parent, ierr)
    call MPI_COMM_GET_PARENT(parent, ierr)
    call expect('the parent after disconnecting', parent, MPI_COMM_NULL)
  end subroutine

end program
