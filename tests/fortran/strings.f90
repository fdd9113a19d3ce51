! ranks: 1
! Strings are padded with blanks and carry their length: info objects and object names.
include 'check.inc'
program strings
  use check
  implicit none
  include 'mpif.h'
  character(300) :: text
  integer :: n
  logical :: flag

  call start()
  call infos()
  call names()
  call finish()

contains

  subroutine soil()
    text = repeat('#', len(text))
  end subroutine

  subroutine infos()
    character(*), parameter :: longest = repeat('k', MPI_MAX_INFO_KEY)
    integer :: info, copy
    call MPI_INFO_CREATE(info, ierr)
    call MPI_INFO_SET(info, '  colour   ', '  deep red  ', ierr)
    call MPI_INFO_SET(info, longest, 'x', ierr)
    call MPI_INFO_DUP(info, copy, ierr)
    call MPI_INFO_DELETE(info, 'colour ', ierr)
    call MPI_INFO_GET_NKEYS(info, n, ierr)
    call expect('keys left', n, 1)
    call soil()
    call MPI_INFO_GET_NTHKEY(info, 0, text, ierr)
    call expect('the longest key', text, longest)
    call soil()
    call MPI_INFO_GET(info, 'colour', len(text), text, flag, ierr)
    call expect('deleted', flag, .false.)
    call expect('an absent value is not written', text, repeat('#', len(text)))

    call MPI_INFO_GET_VALUELEN(copy, 'colour', n, flag, ierr)
    call expect('has a length', flag, .true.)
    call expect('length without outer blanks', n, 8)
    call MPI_INFO_GET(copy, ' colour', len(text), text, flag, ierr)
    call expect('value', text, 'deep red')
    call soil()
    call MPI_INFO_GET(copy, 'colour', 8, text(1:8), flag, ierr)
    call expect('a value that just fits', text(1:10), 'deep red##')

    call soil()
    n = 0
    call MPI_INFO_GET_STRING(copy, 'colour', n, text, flag, ierr)
    call expect('buflen counts no terminator', n, 8)
    call expect('buflen 0 writes nothing', text(1:1), '#')
    n = 4
    call MPI_INFO_GET_STRING(copy, 'colour', n, text(1:4), flag, ierr)
    call expect('a value cut short', text(1:5), 'deep#')
    call expect('its whole length', n, 8)

    call MPI_INFO_FREE(copy, ierr)
    call MPI_INFO_FREE(info, ierr)
    call expect('freed', info, MPI_INFO_NULL)
  end subroutine

  subroutine names()
    integer :: pair
    call soil()
    call MPI_COMM_GET_NAME(MPI_COMM_WORLD, text, n, ierr)
    call expect('world', text, 'MPI_COMM_WORLD')
    call expect('its length', n, 14)
    call MPI_COMM_SET_NAME(MPI_COMM_SELF, 'all alone   ', ierr)
    call MPI_COMM_GET_NAME(MPI_COMM_SELF, text, n, ierr)
    call expect('renamed', text, 'all alone')
    call expect('its length', n, 9)
    call soil()
    call MPI_TYPE_GET_NAME(MPI_DOUBLE_PRECISION, text(1:7), n, ierr)
    call expect('nothing is written past a short variable', text(1:8), 'MPI_DOU#')
    call MPI_TYPE_CONTIGUOUS(2, MPI_REAL, pair, ierr)
    call MPI_TYPE_GET_NAME(pair, text, n, ierr)
    call expect('unnamed', text, '')
    call MPI_TYPE_SET_NAME(pair, repeat('p', MPI_MAX_OBJECT_NAME), ierr)
    call MPI_TYPE_GET_NAME(pair, text, n, ierr)
    call expect('the longest name', text, repeat('p', MPI_MAX_OBJECT_NAME))
    call MPI_TYPE_FREE(pair, ierr)
  end subroutine

end program
