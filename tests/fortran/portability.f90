! external32, the pair types, the MPI_ABI_ queries, and error codes that the program adds.
! ranks: 1
include 'check.inc'

program portability
  use check
  implicit none
  include 'mpif.h'

  call start()
  call MPI_COMM_SET_ERRHANDLER(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierr)
  call MPI_COMM_SET_ERRHANDLER(MPI_COMM_SELF, MPI_ERRORS_RETURN, ierr)
  call external32()
  call abi()
  call error_codes()
  call finish()

contains

  subroutine external32()
    integer(MPI_ADDRESS_KIND) :: bytes, position
    integer(1) :: packed(8)
    integer :: numbers(2), pair
    call MPI_PACK_EXTERNAL_SIZE('external32  ', 2, MPI_INTEGER, bytes, ierr)
    call expect('size', bytes, 8_8)
    position = 0
    call MPI_PACK_EXTERNAL('external32', [258, -2], 2, MPI_INTEGER, packed, bytes, position, ierr)
    call expect('bytes', int(packed), [0, 0, 1, 2, -1, -1, -1, -2])
    position = 0
    call MPI_UNPACK_EXTERNAL('external32', packed, bytes, position, numbers, 2, MPI_INTEGER, ierr)
    call expect('numbers', numbers, [258, -2])
    call expect('position', position, 8_8)
    call MPI_TYPE_GET_VALUE_INDEX(MPI_INTEGER, MPI_INTEGER, pair, ierr)
    call expect('pair', pair, MPI_2INTEGER)
  end subroutine

  subroutine abi()
    integer :: info
    logical :: yes, no, found
    character(8) :: text
    call MPI_ABI_GET_INFO(info, ierr)
    call MPI_INFO_GET(info, 'mpi_aint_size', len(text), text, found, ierr)
    call expect('address size', text, '8')
    call MPI_INFO_FREE(info, ierr)
    call MPI_ABI_GET_FORTRAN_INFO(info, ierr)
    call MPI_INFO_GET(info, 'mpi_logical_size', len(text), text, found, ierr)
    call expect('logical size', text, '4')
    call MPI_ABI_SET_FORTRAN_INFO(info, ierr)
    call expect_class('setting the types again', ierr, MPI_ERR_ABI)
    call MPI_INFO_FREE(info, ierr)
    yes = .false.
    no = .true.
    call MPI_ABI_GET_FORTRAN_BOOLEANS(4, yes, no, found, ierr)
    call expect('true', yes, .true.)
    call expect('false', no, .false.)
    call expect('is_set', found, .true.)
    call MPI_ABI_SET_FORTRAN_BOOLEANS(4, yes, no, ierr)
    call expect_class('setting the booleans again', ierr, MPI_ERR_ABI)
  end subroutine

  subroutine error_codes()
    integer :: class, code, length
    integer(MPI_ADDRESS_KIND) :: last
    logical :: found
    character(MPI_MAX_ERROR_STRING) :: text
    call MPI_ADD_ERROR_CLASS(class, ierr)
    call MPI_COMM_GET_ATTR(MPI_COMM_WORLD, MPI_LASTUSEDCODE, last, found, ierr)
    call expect('last used code', int(last), class)
    call MPI_ADD_ERROR_CODE(class, code, ierr)
    call expect_class('added code', code, class)
    call MPI_ADD_ERROR_STRING(code, ' too cold  ', ierr)
    call MPI_ERROR_STRING(code, text, length, ierr)
    call expect('string', text, ' too cold')
    call expect('length', length, 9)
    call MPI_REMOVE_ERROR_STRING(code, ierr)
    call MPI_REMOVE_ERROR_CODE(code, ierr)
    call MPI_REMOVE_ERROR_CLASS(class, ierr)
    call MPI_COMM_GET_ATTR(MPI_COMM_WORLD, MPI_LASTUSEDCODE, last, found, ierr)
    call expect('last used code after removal', int(last), MPI_ERR_LASTCODE)
  end subroutine

end program
