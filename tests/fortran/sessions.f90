! Sessions, hints and splits by type, without MPI_INIT.
! ranks: 1 3
include 'check.inc'

module handlers
  implicit none
  integer :: failed_session, failed_code
contains
  subroutine note_error(session, code)
    integer :: session, code
    failed_session = session
    failed_code = code
  end subroutine
end module

program sessions
  use check
  use handlers
  implicit none
  include 'mpif.h'
  character(*), parameter :: no_any_tag = 'mpi_assert_no_any_tag'
  character(MPI_MAX_PSET_NAME_LEN) :: name
  integer :: session, handler, got, info, world, comm, other, request, first, rest, n

  call MPI_SESSION_CREATE_ERRHANDLER(note_error, handler, ierr)
  call MPI_SESSION_INIT(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session, ierr)
  call MPI_SESSION_SET_ERRHANDLER(session, handler, ierr)
  call MPI_SESSION_GET_ERRHANDLER(session, got, ierr)
  call expect('handler', got, handler)
  call MPI_SESSION_CALL_ERRHANDLER(session, MPI_ERR_OTHER, ierr)
  call expect('called', [failed_session, failed_code], [session, MPI_ERR_OTHER])
  call MPI_SESSION_GET_INFO(session, info, ierr)
  call expect_value('thread_level', 'MPI_THREAD_MULTIPLE')

  call MPI_SESSION_GET_NUM_PSETS(session, MPI_INFO_NULL, n, ierr)
  call expect('process sets', n, 2)
  n = 0
  name = 'untouched'
  call MPI_SESSION_GET_NTH_PSET(session, MPI_INFO_NULL, 0, n, name, ierr)
  call expect('length', n, len('mpi://WORLD'))
  call expect('no name', name, 'untouched')
  call MPI_SESSION_GET_NTH_PSET(session, MPI_INFO_NULL, 0, n, name, ierr)
  call expect('name', name, 'mpi://WORLD')
  call MPI_SESSION_GET_PSET_INFO(session, 'mpi://SELF', info, ierr)
  call expect_value('mpi_size', '1')

  call MPI_GROUP_FROM_SESSION_PSET(session, name, world, ierr)
  call MPI_COMM_CREATE_FROM_GROUP(world, 'tag', MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm, ierr)
  call MPI_GROUP_RANK(world, me, ierr)
  call MPI_GROUP_SIZE(world, np, ierr)
  call expect_members('from a group', comm, np)

  call MPI_GROUP_INCL(world, 1, [0], first, ierr)
  call MPI_GROUP_EXCL(world, 1, [0], rest, ierr)
  call MPI_INTERCOMM_CREATE_FROM_GROUPS(merge(first, rest, me == 0), 0, merge(rest, first, me == 0), 0, 'inter', &
                                        MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, other, ierr)
  if (np > 1) call expect_members('from two groups', other, merge(np - 1, 1, me == 0))

  call MPI_COMM_SPLIT_TYPE(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, other, ierr)
  call expect_members('shared', other, np)
  call MPI_COMM_IDUP(comm, other, request, ierr)
  call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
  call expect_members('idup', other, np)

  call MPI_INFO_CREATE(got, ierr)
  call MPI_INFO_SET(got, no_any_tag, 'true', ierr)
  call MPI_COMM_SET_INFO(other, got, ierr)
  call expect_hint()
  call MPI_COMM_DUP_WITH_INFO(comm, got, other, ierr)
  call expect_hint()
  call MPI_COMM_IDUP_WITH_INFO(comm, got, other, request, ierr)
  call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
  call expect_hint()

  call MPI_GET_HW_RESOURCE_INFO(info, ierr)
  call expect_value('hwloc://Machine', 'true')
  call MPI_INFO_CREATE_ENV(info, ierr)
  write (name, '(i0)') np
  call expect_value('maxprocs', name)
  call MPI_COMM_GET_PARENT(other, ierr)
  call MPI_COMM_DISCONNECT(comm, ierr)
  call MPI_SESSION_FINALIZE(session, ierr)
  call expect('null handles', [other, comm, session], [MPI_COMM_NULL, MPI_COMM_NULL, MPI_SESSION_NULL])
  call passed()

contains

  subroutine expect_value(key, want)
    character(*), intent(in) :: key, want
    character(80) :: value
    logical :: found
    value = '(missing)'
    call MPI_INFO_GET(info, key, len(value), value, found, ierr)
    call expect(key, value, want)
    call MPI_INFO_FREE(info, ierr)
  end subroutine

  subroutine expect_hint()
    call MPI_COMM_GET_INFO(other, info, ierr)
    call expect_value(no_any_tag, 'true')
    call MPI_COMM_FREE(other, ierr)
  end subroutine

  subroutine expect_members(what, of, want)
    character(*), intent(in) :: what
    integer, intent(in) :: of, want
    integer :: members
    call MPI_ALLREDUCE(1, members, 1, MPI_INTEGER, MPI_SUM, of, ierr)
    call expect(what, members, want)
  end subroutine

end program
