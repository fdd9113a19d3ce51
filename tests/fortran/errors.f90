! ranks: 1 2
include 'check.inc'

module handlers
  implicit none
  integer :: calls = 0, failed_comm, failed_code
contains
  subroutine note_error(comm, code)
    integer :: comm, code
    calls = calls + 1
    failed_comm = comm
    failed_code = code
  end subroutine
end module

program errors
  use check
  use handlers
  implicit none
  include 'mpif.h'
  character(MPI_MAX_ERROR_STRING) :: text
  integer :: comm, handler, got, code, n

  call start()
  call MPI_COMM_DUP(MPI_COMM_WORLD, comm, ierr)
  call MPI_COMM_GET_ERRHANDLER(comm, got, ierr)
  call expect('default handler', got, MPI_ERRORS_ARE_FATAL)

  call MPI_COMM_CREATE_ERRHANDLER(note_error, handler, ierr)
  call MPI_COMM_SET_ERRHANDLER(comm, handler, ierr)
  call MPI_ERRHANDLER_FREE(handler, ierr)
  call expect('freed', handler, MPI_ERRHANDLER_NULL)
  call MPI_SEND(me, 1, MPI_INTEGER, np, 0, comm, code)
  call expect_class('bad rank', code, MPI_ERR_RANK)
  call expect('handler', [calls, failed_comm], [1, comm])
  call expect_class('its code', failed_code, MPI_ERR_RANK)
  call MPI_COMM_CALL_ERRHANDLER(comm, MPI_ERR_OTHER, ierr)
  call expect('called by hand', [ierr, calls, failed_code], [MPI_SUCCESS, 2, MPI_ERR_OTHER])

  call MPI_ERRHANDLER_CREATE(note_error, handler, ierr)
  call MPI_ERRHANDLER_SET(comm, handler, ierr)
  call MPI_ERRHANDLER_GET(comm, got, ierr)
  call expect('old get', got, handler)
  call MPI_SEND(me, 1, MPI_INTEGER, 0, -7, comm, code)
  call expect_class('bad tag', failed_code, MPI_ERR_TAG)
  call expect('old handler', calls, 3)
  call MPI_ERRHANDLER_FREE(got, ierr)
  call MPI_ERRHANDLER_FREE(handler, ierr)

  text = repeat('#', len(text))
  call MPI_ERROR_STRING(MPI_ERR_TAG, text, n, ierr)
  call expect('the text is about tags', index(text, 'tag') > 0, .true.)
  call expect('its length', n, len_trim(text))
  call MPI_ERROR_CLASS(MPI_ERR_COUNT, got, ierr)
  call expect('a class is its own class', got, MPI_ERR_COUNT)
  call MPI_COMM_FREE(comm, ierr)
  call finish()
end program
