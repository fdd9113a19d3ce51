! ranks: 1 2 3
! peers: no
! Every send mode, blocking and not, around a ring; probes; cancelling.
include 'check.inc'
program pointtopoint
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD
  integer :: status(MPI_STATUS_SIZE), pool(1000), sent(3), request, receive, n, mode
  integer, volatile :: got(4)
  logical :: flag

  call start()
  pool = 0
  call MPI_BUFFER_ATTACH(pool, 4000, ierr)
  do mode = 1, 8
    sent = [me, mode, 7]
    got = -1
    request = MPI_REQUEST_NULL
    call MPI_IRECV(got, 4, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, world, receive, ierr)
    call MPI_BARRIER(world, ierr) ! a ready send needs its receive posted
    ierr = -1
    select case (mode)
    case (1); call MPI_SEND(sent, 3, MPI_INTEGER, right, mode, world, ierr)
    case (2); call MPI_SSEND(sent, 3, MPI_INTEGER, right, mode, world, ierr)
    case (3); call MPI_BSEND(sent, 3, MPI_INTEGER, right, mode, world, ierr)
    case (4); call MPI_RSEND(sent, 3, MPI_INTEGER, right, mode, world, ierr)
    case (5); call MPI_ISEND(sent, 3, MPI_INTEGER, right, mode, world, request, ierr)
    case (6); call MPI_ISSEND(sent, 3, MPI_INTEGER, right, mode, world, request, ierr)
    case (7); call MPI_IBSEND(sent, 3, MPI_INTEGER, right, mode, world, request, ierr)
    case (8); call MPI_IRSEND(sent, 3, MPI_INTEGER, right, mode, world, request, ierr)
    end select
    call expect('ierror', ierr, MPI_SUCCESS)
    call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
    call MPI_WAIT(receive, status, ierr)
    call expect('data', got, [left, mode, 7, -1])
    call expect_status(mode, 3)
    call expect('finished requests', [request, receive], [MPI_REQUEST_NULL, MPI_REQUEST_NULL])
  end do
  sent = 5
  call MPI_BUFFER_DETACH(sent, n, ierr)
  call expect('detached size', n, 4000)
  call expect('detaching stores no address', sent, [5, 5, 5])

  call MPI_IPROBE(left, 20, world, flag, status, ierr)
  call expect('probe before the send', flag, .false.)
  call MPI_BARRIER(world, ierr)
  sent = [me, 1, 2]
  call MPI_ISEND(sent, 2, MPI_INTEGER, right, 20, world, request, ierr)
  call MPI_PROBE(MPI_ANY_SOURCE, 20, world, status, ierr)
  call expect_status(20, 2)
  status = 0
  call MPI_IPROBE(left, 20, world, flag, status, ierr)
  call expect('probe after the send', flag, .true.)
  call expect_status(20, 2)
  got = -1
  call MPI_RECV(got, 4, MPI_INTEGER, left, 20, world, MPI_STATUS_IGNORE, ierr)
  call expect('probed data', got, [left, 1, -1, -1])
  call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)

  call MPI_SENDRECV(sent, 3, MPI_INTEGER, right, 21, got, 4, MPI_INTEGER, left, 21, world, status, ierr)
  call expect('sendrecv', got, [left, 1, 2, -1])
  call expect_status(21, 3)
  call MPI_SENDRECV_REPLACE(sent, 3, MPI_INTEGER, right, 22, left, 22, world, status, ierr)
  call expect('sendrecv_replace', sent, [left, 1, 2])
  call expect_status(22, 3)

  call MPI_RECV(got, 4, MPI_INTEGER, MPI_PROC_NULL, 0, world, status, ierr)
  call expect('null source', status([MPI_SOURCE, MPI_TAG]), [MPI_PROC_NULL, MPI_ANY_TAG])

  call MPI_IRECV(got, 4, MPI_INTEGER, left, 23, world, receive, ierr)
  call MPI_CANCEL(receive, ierr)
  call MPI_WAIT(receive, status, ierr)
  call MPI_TEST_CANCELLED(status, flag, ierr)
  call expect('cancelled', flag, .true.)

  call expect('MPI_STATUS_IGNORE is never written', MPI_STATUS_IGNORE, [0, 0, 0, 0, 0])
  call finish()

contains

  subroutine expect_status(tag, count)
    integer, intent(in) :: tag, count
    integer :: counted
    logical :: cancelled
    call MPI_GET_COUNT(status, MPI_INTEGER, counted, ierr)
    call expect('source, tag and count', [status(MPI_SOURCE), status(MPI_TAG), counted], [left, tag, count])
    call MPI_TEST_CANCELLED(status, cancelled, ierr)
    call expect('not cancelled', cancelled, .false.)
  end subroutine

end program
