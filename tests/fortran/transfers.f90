! ranks: 1 2
! Matched probes, exchanges, partitions, buffers and generalized requests.
include 'check.inc'

module operation
  implicit none
  include 'mpif.h'
contains
  ! Each callback leaves a digit in the state.
  subroutine query(state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), ierror
    state = 10*state + 1
    call MPI_STATUS_SET_SOURCE(status, 3, ierror)
    call MPI_STATUS_SET_TAG(status, 7, ierror)
  end subroutine

  subroutine release(state, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: ierror
    state = 10*state + 2
    ierror = MPI_ERR_IO
  end subroutine

  subroutine cancel(state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: ierror
    state = 10*state + merge(4, 3, complete)
    ierror = MPI_SUCCESS
  end subroutine
end module

program transfers
  use check
  use operation
  implicit none
  integer, parameter :: world = MPI_COMM_WORLD
  integer :: request, requests(2), status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, 2), n
  integer, volatile :: sent(4), got(4), room(100)
  logical :: flag

  call start()
  call probes()
  call exchanges()
  call partitions()
  call buffers()
  call session_buffer()
  call generalized()
  call finish()

contains

  subroutine probes()
    integer :: message
    sent = me + [1, 2, 3, 4]
    call MPI_ISEND(sent, 4, MPI_INTEGER, right, 1, world, requests(1), ierr)
    call MPI_ISEND(sent, 4, MPI_INTEGER, right, 2, world, requests(2), ierr)
    call MPI_MPROBE(left, 2, world, message, status, ierr)
    call MPI_MRECV(got, 4, MPI_INTEGER, message, status, ierr)
    call expect('mrecv', [got(4), status(MPI_TAG), message], [left + 4, 2, MPI_MESSAGE_NULL])
    call MPI_IMPROBE(left, 1, world, flag, message, status, ierr)
    call expect('improbe', flag, .true.)
    got = 0
    call MPI_IMRECV(got, 4, MPI_INTEGER, message, request, ierr)
    call MPI_WAIT(request, status, ierr)
    call expect('imrecv', [got(4), status(MPI_TAG)], [left + 4, 1])
    call MPI_WAITALL(2, requests, statuses, ierr)
  end subroutine

  subroutine exchanges()
    got = 0
    call MPI_ISENDRECV(sent, 4, MPI_INTEGER, right, 3, got, 4, MPI_INTEGER, left, 3, world, request, ierr)
    call MPI_WAIT(request, status, ierr)
    call expect('isendrecv', got, left + [1, 2, 3, 4])
    call MPI_ISENDRECV_REPLACE(got, 4, MPI_INTEGER, left, 4, right, 4, world, request, ierr)
    call MPI_WAIT(request, status, ierr)
    call expect('isendrecv_replace', got, sent)
  end subroutine

  ! Partitions count from 0, as in C.
  subroutine partitions()
    got = 0
    call MPI_PSEND_INIT(sent, 4, 1_MPI_COUNT_KIND, MPI_INTEGER, right, 5, world, MPI_INFO_NULL, requests(1), ierr)
    call MPI_PRECV_INIT(got, 2, 2_MPI_COUNT_KIND, MPI_INTEGER, left, 5, world, MPI_INFO_NULL, requests(2), ierr)
    call MPI_STARTALL(2, requests, ierr)
    call MPI_PREADY_RANGE(0, 1, requests(1), ierr)
    flag = .false.
    do while (.not. flag)
      call MPI_PARRIVED(requests(2), 0, flag, ierr)
    end do
    call expect('the first partition', got(2), left + 2)
    call MPI_PREADY(3, requests(1), ierr)
    call MPI_PREADY_LIST(1, [2], requests(1), ierr)
    call MPI_WAITALL(2, requests, statuses, ierr)
    call expect('all partitions', got, left + [1, 2, 3, 4])
    call MPI_REQUEST_FREE(requests(1), ierr)
    call MPI_REQUEST_FREE(requests(2), ierr)
  end subroutine

  subroutine pass_on(comm)
    integer, intent(in) :: comm
    got = 0
    call MPI_BSEND(sent, 4, MPI_INTEGER, right, 6, comm, ierr)
    call MPI_RECV(got, 4, MPI_INTEGER, left, 6, comm, status, ierr)
    call expect('bsend', got, left + [1, 2, 3, 4])
  end subroutine

  subroutine await_flush()
    call expect('a flush is a request', request /= MPI_REQUEST_NULL, .true.)
    call MPI_WAIT(request, status, ierr)
  end subroutine

  subroutine buffers()
    call MPI_BUFFER_ATTACH(MPI_BUFFER_AUTOMATIC, 0, ierr)
    call pass_on(world)
    call MPI_BUFFER_FLUSH(ierr)
    call MPI_BUFFER_IFLUSH(request, ierr)
    call await_flush()
    call MPI_BUFFER_DETACH(room, n, ierr)
    call MPI_COMM_ATTACH_BUFFER(world, room, 400, ierr)
    call pass_on(world)
    call MPI_COMM_FLUSH_BUFFER(world, ierr)
    call MPI_COMM_IFLUSH_BUFFER(world, request, ierr)
    call await_flush()
    call MPI_COMM_DETACH_BUFFER(world, room, n, ierr)
    call expect('the detached size', n, 400)
  end subroutine

  subroutine session_buffer()
    integer :: session, group, comm
    call MPI_SESSION_INIT(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, session, ierr)
    call MPI_GROUP_FROM_SESSION_PSET(session, 'mpi://WORLD', group, ierr)
    call MPI_COMM_CREATE_FROM_GROUP(group, 'buffers', MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm, ierr)
    call MPI_SESSION_ATTACH_BUFFER(session, room, 400, ierr)
    call pass_on(comm)
    call MPI_SESSION_FLUSH_BUFFER(session, ierr)
    call MPI_SESSION_IFLUSH_BUFFER(session, request, ierr)
    call await_flush()
    n = 0
    call MPI_SESSION_DETACH_BUFFER(session, room, n, ierr)
    call expect('the size detached from the session', n, 400)
    call MPI_COMM_FREE(comm, ierr)
    call MPI_GROUP_FREE(group, ierr)
    call MPI_SESSION_FINALIZE(session, ierr)
  end subroutine

  subroutine generalized()
    integer(MPI_ADDRESS_KIND), volatile :: state
    integer :: index, indices(2), fields(3)
    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_SELF, MPI_ERRORS_RETURN, ierr)
    state = 9
    requests = MPI_REQUEST_NULL
    call MPI_GREQUEST_START(query, release, cancel, state, requests(2), ierr)
    call MPI_CANCEL(requests(2), ierr)
    call MPI_GREQUEST_COMPLETE(requests(2), ierr)
    call MPI_CANCEL(requests(2), ierr)
    call MPI_REQUEST_GET_STATUS_ANY(2, requests, index, flag, status, ierr)
    call expect('get_status_any', [index, status(MPI_TAG)], [2, 7])
    call MPI_REQUEST_GET_STATUS_SOME(2, requests, n, indices, statuses, ierr)
    call expect('get_status_some', [n, indices(1), statuses(MPI_TAG, 1)], [1, 2, 7])
    call MPI_REQUEST_GET_STATUS_ALL(2, requests, flag, statuses, ierr)
    call expect('get_status_all', statuses(MPI_TAG, :), [MPI_ANY_TAG, 7])
    call MPI_WAIT(requests(2), status, ierr)
    call expect('the free callback''s error', ierr, MPI_ERR_IO)
    call expect('the callbacks in order', state, 93411112_8)
    call MPI_STATUS_SET_ERROR(status, MPI_ERR_TAG, ierr)
    call MPI_STATUS_GET_SOURCE(status, fields(1), ierr)
    call MPI_STATUS_GET_TAG(status, fields(2), ierr)
    call MPI_STATUS_GET_ERROR(status, fields(3), ierr)
    call expect('the accessors', fields, [3, 7, MPI_ERR_TAG])
  end subroutine

end program
