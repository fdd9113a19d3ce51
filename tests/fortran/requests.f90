! ranks: 1 2
! Completion, with Fortran's indices and arrays of statuses; persistent requests.
include 'check.inc'
program completion
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: self = MPI_COMM_SELF, null = MPI_REQUEST_NULL
  integer :: requests(3), status(MPI_STATUS_SIZE), statuses(MPI_STATUS_SIZE, 3), indices(3), index, n
  integer, volatile :: got(3), sent
  logical :: flag

  call start()
  call one_at_a_time()
  call several()
  call failures()
  call persistent()
  call expect('MPI_STATUSES_IGNORE is never written', MPI_STATUSES_IGNORE(:, 1), [0, 0, 0, 0, 0])
  call finish()

contains

  ! Request i waits for tag i.
  subroutine post()
    integer :: i
    got = 0
    do i = 1, 3
      call MPI_IRECV(got(i), 1, MPI_INTEGER, 0, i, self, requests(i), ierr)
    end do
  end subroutine

  subroutine deliver(tag, count)
    integer, intent(in) :: tag, count
    call MPI_SEND([10*tag, 0], count, MPI_INTEGER, 0, tag, self, ierr)
  end subroutine

  subroutine one_at_a_time()
    call post()
    call MPI_TESTANY(3, requests, index, flag, status, ierr)
    call expect('testany too early', flag, .false.)
    call expect('testany index too early', index, MPI_UNDEFINED)
    call MPI_TEST(requests(2), flag, status, ierr)
    call expect('test too early', flag, .false.)
    call deliver(3, 1)
    call MPI_WAITANY(3, requests, index, status, ierr)
    call expect('waitany', [index, status(MPI_TAG), requests(3)], [3, 3, null])
    call deliver(1, 1)
    do while (.not. flag)
      call MPI_TESTANY(3, requests, index, flag, status, ierr)
    end do
    call expect('testany', [index, status(MPI_TAG), requests(1)], [1, 1, null])
    call deliver(2, 1)
    flag = .false.
    do while (.not. flag)
      call MPI_REQUEST_GET_STATUS(requests(2), flag, status, ierr)
    end do
    call expect('get_status', status(MPI_TAG), 2)
    status = 0
    call MPI_TEST(requests(2), flag, status, ierr)
    call expect('test flag', flag, .true.)
    call expect('test', [status(MPI_TAG), requests(2)], [2, null])
    call expect('data', got, [10, 20, 30])
    call MPI_WAITANY(3, requests, index, status, ierr)
    call expect('waitany with nothing active', index, MPI_UNDEFINED)
    call MPI_TESTANY(3, requests, index, flag, status, ierr)
    call expect('testany with nothing active', index, MPI_UNDEFINED)
    call expect('testany flag with nothing active', flag, .true.)
  end subroutine

  subroutine several()
    call post()
    indices = -5
    call MPI_TESTSOME(3, requests, n, indices, statuses, ierr)
    call expect('testsome too early', [n, indices], [0, -5, -5, -5])
    call deliver(2, 1)
    call MPI_WAITSOME(3, requests, n, indices, statuses, ierr)
    call expect('waitsome', [n, indices, statuses(MPI_TAG, 1)], [1, 2, -5, -5, 2])
    call deliver(1, 1)
    n = 0
    do while (n == 0)
      call MPI_TESTSOME(3, requests, n, indices, MPI_STATUSES_IGNORE, ierr)
    end do
    call expect('testsome', [n, indices(1)], [1, 1])
    call MPI_TESTALL(3, requests, flag, statuses, ierr)
    call expect('testall too early', flag, .false.)
    call deliver(3, 1)
    do while (.not. flag)
      call MPI_TESTALL(3, requests, flag, statuses, ierr)
    end do
    call expect('testall', [statuses(MPI_TAG, 3), got], [3, 10, 20, 30])
    call MPI_WAITSOME(3, requests, n, indices, statuses, ierr)
    call expect('waitsome with nothing active', n, MPI_UNDEFINED)

    call post()
    do n = 3, 1, -1
      call deliver(n, 1)
    end do
    call MPI_WAITALL(3, requests, statuses, ierr)
    call expect('waitall', [statuses(MPI_TAG, :), requests], [1, 2, 3, null, null, null])
  end subroutine

  ! Indices count from 1 even when the call reports an error.
  subroutine failures()
    call MPI_COMM_SET_ERRHANDLER(self, MPI_ERRORS_RETURN, ierr)
    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierr)
    call post()
    call deliver(2, 2)
    call MPI_WAITSOME(3, requests, n, indices, statuses, ierr)
    call expect_class('waitsome of a truncated receive', ierr, MPI_ERR_IN_STATUS)
    call expect('its index', [n, indices(1)], [1, 2])
    call expect_class('its status', statuses(MPI_ERROR, 1), MPI_ERR_TRUNCATE)
    call deliver(1, 1)
    call deliver(3, 1)
    call MPI_WAITALL(3, requests, MPI_STATUSES_IGNORE, ierr)
    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL, ierr)
  end subroutine

  subroutine persistent()
    integer, parameter :: world = MPI_COMM_WORLD
    integer, save :: pool(1000)
    integer :: mode, round
    call MPI_BUFFER_ATTACH(pool, 4000, ierr)
    do mode = 1, 4
      call MPI_RECV_INIT(got, 1, MPI_INTEGER, left, mode, world, requests(1), ierr)
      select case (mode)
      case (1); call MPI_SEND_INIT(sent, 1, MPI_INTEGER, right, mode, world, requests(2), ierr)
      case (2); call MPI_SSEND_INIT(sent, 1, MPI_INTEGER, right, mode, world, requests(2), ierr)
      case (3); call MPI_BSEND_INIT(sent, 1, MPI_INTEGER, right, mode, world, requests(2), ierr)
      case (4); call MPI_RSEND_INIT(sent, 1, MPI_INTEGER, right, mode, world, requests(2), ierr)
      end select
      do round = 1, 2
        sent = 100*me + 10*mode + round
        if (mode == 4) then
          call MPI_START(requests(1), ierr)
          call MPI_BARRIER(world, ierr)
          call MPI_START(requests(2), ierr)
        else
          call MPI_STARTALL(2, requests, ierr)
        end if
        call MPI_WAITALL(2, requests, MPI_STATUSES_IGNORE, ierr)
        call expect('persistent data', got(1), 100*left + 10*mode + round)
      end do
      call MPI_REQUEST_FREE(requests(1), ierr)
      call MPI_REQUEST_FREE(requests(2), ierr)
      call expect('freed', requests(1:2), [null, null])
    end do
    call MPI_BUFFER_DETACH(pool, n, ierr)
  end subroutine

end program
