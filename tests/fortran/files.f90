! Every routine on files.
! ranks: 1 2
include 'check.inc'

module file_callbacks
  implicit none
  integer :: blamed = -1, handled = -1
contains
  subroutine note(file, code)
    integer, intent(in) :: file, code
    blamed = file
    handled = code
  end subroutine

  ! Stores each integer with the extra state added.
  subroutine shift(userbuf, datatype, count, filebuf, position, state, ierror)
    include 'mpif.h'
    integer :: userbuf(*), datatype, count, filebuf(*), ierror
    integer(8) :: position, state
    filebuf(1:count) = userbuf(position + 1:position + count) + int(state)
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER)
  end subroutine

  subroutine width(datatype, extent, state, ierror)
    include 'mpif.h'
    integer :: datatype, ierror
    integer(8) :: extent, state
    extent = 4
    ierror = merge(MPI_SUCCESS, MPI_ERR_TYPE, datatype == MPI_INTEGER .and. state == 1000)
  end subroutine
end module

program files
  use check
  use file_callbacks
  implicit none
  include 'mpif.h'
  integer, parameter :: amode = MPI_MODE_CREATE + MPI_MODE_RDWR
  integer :: fh, way, request, number, status(MPI_STATUS_SIZE)
  integer, volatile :: sent(2), got(2)
  integer(MPI_OFFSET_KIND) :: at
  character(64) :: name

  call start()
  call system_clock(at)
  write (name, '(a, i0, a, i0)') '/tmp/gompi-files-', getpid(), '-', at
  call MPI_BCAST(name, len(name), MPI_CHARACTER, 0, MPI_COMM_WORLD, ierr)
  call MPI_FILE_OPEN(MPI_COMM_WORLD, name, amode, MPI_INFO_NULL, fh, ierr)
  call expect('open', ierr, MPI_SUCCESS)
  call properties()
  call MPI_FILE_SET_VIEW(fh, 0_8, MPI_INTEGER, MPI_INTEGER, 'native', MPI_INFO_NULL, ierr)
  at = 2 * me
  do way = 1, 14
    sent = [way, me]
    if (way > 12) sent(2) = -1 ! the shared pointer serves ranks in any order
    got = 0
    call go_back()
    call write_by(way)
    call go_back()
    call read_by(way)
    call expect('what was read', got, sent)
    call MPI_GET_COUNT(status, MPI_INTEGER, number, ierr)
    call expect('count', number, 2)
  end do
  call pointers()
  call representation()
  call handlers()
  call MPI_FILE_CLOSE(fh, ierr)
  call expect('closed', fh, MPI_FILE_NULL)
  if (me == 0) then
    call MPI_FILE_DELETE(name, MPI_INFO_NULL, ierr)
    call expect('delete', ierr, MPI_SUCCESS)
    call MPI_FILE_OPEN(MPI_COMM_SELF, name, MPI_MODE_RDONLY, MPI_INFO_NULL, fh, ierr)
    call expect_class('deleted', ierr, MPI_ERR_NO_SUCH_FILE)
  end if
  call finish()

contains

  subroutine go_back()
    call MPI_FILE_SEEK(fh, at, MPI_SEEK_SET, ierr)
    call MPI_FILE_SEEK_SHARED(fh, 0_8, MPI_SEEK_SET, ierr)
  end subroutine

  subroutine write_by(way)
    integer, intent(in) :: way
    select case (way)
    case (1)
      call MPI_FILE_WRITE(fh, sent, 2, MPI_INTEGER, status, ierr)
    case (2)
      call MPI_FILE_WRITE_AT(fh, at, sent, 2, MPI_INTEGER, status, ierr)
    case (3)
      call MPI_FILE_WRITE_ALL(fh, sent, 2, MPI_INTEGER, status, ierr)
    case (4)
      call MPI_FILE_WRITE_AT_ALL(fh, at, sent, 2, MPI_INTEGER, status, ierr)
    case (5)
      call MPI_FILE_IWRITE(fh, sent, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    case (6)
      call MPI_FILE_IWRITE_AT(fh, at, sent, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    case (7)
      call MPI_FILE_IWRITE_ALL(fh, sent, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    case (8)
      call MPI_FILE_IWRITE_AT_ALL(fh, at, sent, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    case (9)
      call MPI_FILE_WRITE_ALL_BEGIN(fh, sent, 2, MPI_INTEGER, ierr)
      call MPI_FILE_WRITE_ALL_END(fh, sent, status, ierr)
    case (10)
      call MPI_FILE_WRITE_AT_ALL_BEGIN(fh, at, sent, 2, MPI_INTEGER, ierr)
      call MPI_FILE_WRITE_AT_ALL_END(fh, sent, status, ierr)
    case (11)
      call MPI_FILE_WRITE_ORDERED(fh, sent, 2, MPI_INTEGER, status, ierr)
    case (12)
      call MPI_FILE_WRITE_ORDERED_BEGIN(fh, sent, 2, MPI_INTEGER, ierr)
      call MPI_FILE_WRITE_ORDERED_END(fh, sent, status, ierr)
    case (13)
      call MPI_FILE_WRITE_SHARED(fh, sent, 2, MPI_INTEGER, status, ierr)
    case (14)
      call MPI_FILE_IWRITE_SHARED(fh, sent, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    end select
  end subroutine

  subroutine read_by(way)
    integer, intent(in) :: way
    select case (way)
    case (1)
      call MPI_FILE_READ(fh, got, 2, MPI_INTEGER, status, ierr)
    case (2)
      call MPI_FILE_READ_AT(fh, at, got, 2, MPI_INTEGER, status, ierr)
    case (3)
      call MPI_FILE_READ_ALL(fh, got, 2, MPI_INTEGER, status, ierr)
    case (4)
      call MPI_FILE_READ_AT_ALL(fh, at, got, 2, MPI_INTEGER, status, ierr)
    case (5)
      call MPI_FILE_IREAD(fh, got, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    case (6)
      call MPI_FILE_IREAD_AT(fh, at, got, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    case (7)
      call MPI_FILE_IREAD_ALL(fh, got, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    case (8)
      call MPI_FILE_IREAD_AT_ALL(fh, at, got, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    case (9)
      call MPI_FILE_READ_ALL_BEGIN(fh, got, 2, MPI_INTEGER, ierr)
      call MPI_FILE_READ_ALL_END(fh, got, status, ierr)
    case (10)
      call MPI_FILE_READ_AT_ALL_BEGIN(fh, at, got, 2, MPI_INTEGER, ierr)
      call MPI_FILE_READ_AT_ALL_END(fh, got, status, ierr)
    case (11)
      call MPI_FILE_READ_ORDERED(fh, got, 2, MPI_INTEGER, status, ierr)
    case (12)
      call MPI_FILE_READ_ORDERED_BEGIN(fh, got, 2, MPI_INTEGER, ierr)
      call MPI_FILE_READ_ORDERED_END(fh, got, status, ierr)
    case (13)
      call MPI_FILE_READ_SHARED(fh, got, 2, MPI_INTEGER, status, ierr)
    case (14)
      call MPI_FILE_IREAD_SHARED(fh, got, 2, MPI_INTEGER, request, ierr)
      call MPI_WAIT(request, status, ierr)
    end select
  end subroutine

  subroutine properties()
    integer :: group, info
    integer(MPI_OFFSET_KIND) :: bytes
    logical :: flag
    character(16) :: text
    call MPI_FILE_GET_AMODE(fh, number, ierr)
    call expect('amode', number, amode)
    call MPI_FILE_GET_GROUP(fh, group, ierr)
    call MPI_GROUP_SIZE(group, number, ierr)
    call expect('group', number, np)
    call MPI_INFO_CREATE(info, ierr)
    call MPI_INFO_SET(info, 'cb_buffer_size', '65536', ierr)
    call MPI_FILE_SET_INFO(fh, info, ierr)
    call MPI_INFO_FREE(info, ierr)
    call MPI_FILE_GET_INFO(fh, info, ierr)
    call MPI_INFO_GET(info, 'cb_buffer_size', len(text), text, flag, ierr)
    call expect('hint', text, '65536')
    call MPI_FILE_PREALLOCATE(fh, 100_8, ierr)
    call MPI_FILE_GET_SIZE(fh, bytes, ierr)
    call expect('preallocated', bytes, 100_8)
    call MPI_FILE_SET_SIZE(fh, 4_8, ierr)
    call MPI_FILE_GET_SIZE(fh, bytes, ierr)
    call expect('cut', bytes, 4_8)
    call MPI_FILE_SYNC(fh, ierr)
    call expect('sync', ierr, MPI_SUCCESS)
    call MPI_FILE_SET_ATOMICITY(fh, .true., ierr)
    call MPI_FILE_GET_ATOMICITY(fh, flag, ierr)
    call expect('atomic', flag, .true.)
  end subroutine

  subroutine pointers()
    integer(MPI_OFFSET_KIND) :: offset
    call MPI_BARRIER(MPI_COMM_WORLD, ierr)
    call MPI_FILE_GET_POSITION_SHARED(fh, offset, ierr)
    call expect('shared pointer', offset, 2_8 * np)
    call MPI_FILE_GET_POSITION(fh, offset, ierr)
    call expect('own pointer', offset, at)
    call MPI_FILE_GET_BYTE_OFFSET(fh, 3_8, offset, ierr)
    call expect('byte offset', offset, 12_8)
  end subroutine

  subroutine representation()
    integer :: etype, filetype
    integer(8) :: bytes
    character(MPI_MAX_DATAREP_STRING) :: datarep
    call MPI_REGISTER_DATAREP('shifted', MPI_CONVERSION_FN_NULL, shift, width, 1000_8, ierr)
    call MPI_FILE_SET_VIEW(fh, 8_8, MPI_INTEGER, MPI_INTEGER, 'shifted', MPI_INFO_NULL, ierr)
    call MPI_FILE_GET_VIEW(fh, bytes, etype, filetype, datarep, ierr)
    call expect('view', [int(bytes), etype, filetype], [8, MPI_INTEGER, MPI_INTEGER])
    call expect('datarep', datarep, 'shifted')
    call MPI_FILE_GET_TYPE_EXTENT(fh, MPI_INTEGER, bytes, ierr)
    call expect('extent', bytes, 4_8)
    call write_by(2)
    call read_by(2)
    call expect('converted one way', got, sent + 1000)
  end subroutine

  subroutine handlers()
    integer :: handler, found
    call MPI_FILE_CREATE_ERRHANDLER(note, handler, ierr)
    call MPI_FILE_SET_ERRHANDLER(fh, handler, ierr)
    call MPI_FILE_GET_ERRHANDLER(fh, found, ierr)
    call expect('handler', found, handler)
    call MPI_FILE_CALL_ERRHANDLER(fh, MPI_ERR_IO, ierr)
    call expect('handled', [blamed, handled], [fh, MPI_ERR_IO])
  end subroutine

end program
