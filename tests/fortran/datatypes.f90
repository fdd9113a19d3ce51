! ranks: 1
! Each constructor is judged by which elements of an array it packs.
include 'check.inc'
program datatypes
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: int = MPI_INTEGER, ak = MPI_ADDRESS_KIND, self = MPI_COMM_SELF
  integer, volatile :: source(0:63)
  integer :: i, t

  call start()
  source = [(i, i=0, 63)]
  call constructors()
  call mpi1_forms()
  call extents()
  call contents()
  call absolute_addresses()
  call counting()
  call finish()

contains

  ! Packs one t, checks what came out, and frees t.
  subroutine expect_picks(what, want)
    character(*), intent(in) :: what
    integer, intent(in) :: want(:)
    integer :: packed(64), got(64), written, position, bytes
    call MPI_TYPE_COMMIT(t, ierr)
    call MPI_TYPE_SIZE(t, bytes, ierr)
    call expect(what//' size', bytes, 4*size(want))
    call MPI_PACK_SIZE(1, t, self, bytes, ierr)
    written = 0
    call MPI_PACK(source, 1, t, packed, 256, written, self, ierr)
    call expect(what//' fits its pack size', written <= bytes, .true.)
    position = 0
    call MPI_UNPACK(packed, written, position, got, size(want), int, self, ierr)
    call expect(what, [position, got(1:size(want))], [written, want])
    call MPI_TYPE_FREE(t, ierr)
    call expect('freed', t, MPI_DATATYPE_NULL)
  end subroutine

  subroutine constructors()
    integer :: original
    call MPI_TYPE_CONTIGUOUS(3, int, t, ierr)
    call expect_picks('contiguous', [0, 1, 2])
    call MPI_TYPE_VECTOR(2, 2, 5, int, original, ierr)
    call MPI_TYPE_DUP(original, t, ierr)
    call expect_picks('dup', [0, 1, 5, 6])
    t = original
    call expect_picks('vector', [0, 1, 5, 6])
    call MPI_TYPE_CREATE_HVECTOR(3, 1, 12_ak, int, t, ierr)
    call expect_picks('hvector', [0, 3, 6])
    call MPI_TYPE_INDEXED(2, [2, 1], [7, 2], int, t, ierr)
    call expect_picks('indexed', [7, 8, 2])
    call MPI_TYPE_CREATE_HINDEXED(2, [1, 2], [36_ak, 4_ak], int, t, ierr)
    call expect_picks('hindexed', [9, 1, 2])
    call MPI_TYPE_CREATE_INDEXED_BLOCK(2, 2, [4, 1], int, t, ierr)
    call expect_picks('indexed_block', [4, 5, 1, 2])
    call MPI_TYPE_CREATE_HINDEXED_BLOCK(2, 1, [20_ak, 8_ak], int, t, ierr)
    call expect_picks('hindexed_block', [5, 2])
    call MPI_TYPE_CREATE_STRUCT(2, [1, 1], [24_ak, 0_ak], [int, MPI_2INTEGER], t, ierr)
    call expect_picks('struct', [6, 0, 1])
    call MPI_TYPE_CREATE_SUBARRAY(2, [4, 3], [2, 2], [1, 1], MPI_ORDER_FORTRAN, int, t, ierr)
    call expect_picks('subarray', [5, 6, 9, 10])
    call MPI_TYPE_CREATE_DARRAY(2, 1, 1, [8], [MPI_DISTRIBUTE_CYCLIC], [2], [2], MPI_ORDER_FORTRAN, int, t, ierr)
    call expect_picks('darray', [2, 3, 6, 7])
  end subroutine

  ! These take and give INTEGERs. The -1 after each would be misread, or lost, in an address.
  subroutine mpi1_forms()
    integer :: stride(2), bounds(6)
    stride = [8, -1]
    call MPI_TYPE_HVECTOR(3, 1, stride(1), int, t, ierr)
    call expect_picks('old hvector', [0, 2, 4])
    call MPI_TYPE_HINDEXED(2, [1, 2], [36, 4], int, t, ierr)
    call expect_picks('old hindexed', [9, 1, 2])
    call MPI_TYPE_STRUCT(3, [1, 2, 1], [-8, 12, 40], [MPI_LB, int, MPI_UB], t, ierr)
    bounds = 77
    call MPI_TYPE_LB(t, bounds(1), ierr)
    call MPI_TYPE_UB(t, bounds(3), ierr)
    call MPI_TYPE_EXTENT(t, bounds(5), ierr)
    call expect('old bounds', bounds, [-8, 77, 40, 77, 48, 77])
    call expect_picks('old struct', [3, 4])
  end subroutine

  subroutine extents()
    integer(ak), parameter :: far = 2_ak**33
    integer(ak) :: lb, extent
    integer(MPI_COUNT_KIND) :: big_lb, big
    call MPI_TYPE_CREATE_RESIZED(int, -far, 3*far, t, ierr)
    call MPI_TYPE_GET_EXTENT(t, lb, extent, ierr)
    call expect('lower bound', lb, -far)
    call expect('extent', extent, 3*far)
    call MPI_TYPE_GET_TRUE_EXTENT(t, lb, extent, ierr)
    call expect('true lower bound', lb, 0_ak)
    call expect('true extent', extent, 4_ak)
    call MPI_TYPE_GET_EXTENT_X(t, big_lb, big, ierr)
    call expect('lower bound as a count', big_lb, -far)
    call expect('extent as a count', big, 3*far)
    call MPI_TYPE_GET_TRUE_EXTENT_X(t, big_lb, big, ierr)
    call expect('true lower bound as a count', big_lb, 0_ak)
    call expect('true extent as a count', big, 4_ak)
    call expect_picks('resized', [0])
    call MPI_TYPE_CONTIGUOUS(2**30, MPI_DOUBLE_PRECISION, t, ierr)
    call MPI_TYPE_SIZE_X(t, big, ierr)
    call expect('size as a count', big, far)
    call MPI_TYPE_FREE(t, ierr)
  end subroutine

  subroutine contents()
    integer :: counts(3), combiner, integers(2), types(1)
    integer(ak) :: addresses(1)
    call MPI_TYPE_CREATE_HVECTOR(3, 2, 2_ak**33, int, t, ierr)
    call MPI_TYPE_GET_ENVELOPE(t, counts(1), counts(2), counts(3), combiner, ierr)
    call expect('envelope', [counts, combiner], [2, 1, 1, MPI_COMBINER_HVECTOR])
    call MPI_TYPE_GET_CONTENTS(t, 2, 1, 1, integers, addresses, types, ierr)
    call expect('contents', [integers, types], [3, 2, int])
    call expect('contents stride', addresses(1), 2_ak**33)
    call MPI_TYPE_FREE(t, ierr)
  end subroutine

  subroutine absolute_addresses()
    integer(ak) :: at(2), bottom
    integer :: got(2), narrow(2)
    call MPI_GET_ADDRESS(source(9), at(1), ierr)
    call MPI_GET_ADDRESS(source(4), at(2), ierr)
    call expect('address', at(1), loc(source(9)))
    call expect('difference', MPI_AINT_DIFF(at(1), at(2)), 20_ak)
    call expect('sum', MPI_AINT_ADD(at(2), 20_ak), at(1))
    call MPI_GET_ADDRESS(MPI_BOTTOM, bottom, ierr)
    call expect('address of MPI_BOTTOM', bottom, 0_ak)
    call MPI_TYPE_CREATE_HINDEXED(2, [1, 1], at, int, t, ierr)
    call MPI_TYPE_COMMIT(t, ierr)
    call MPI_SENDRECV(MPI_BOTTOM, 1, t, 0, 0, got, 2, int, 0, 0, self, MPI_STATUS_IGNORE, ierr)
    call expect('sent from MPI_BOTTOM', got, [9, 4])
    call MPI_TYPE_FREE(t, ierr)

    ! MPI_ADDRESS gives the low half, and an error if that is not the whole.
    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierr)
    call MPI_COMM_SET_ERRHANDLER(self, MPI_ERRORS_RETURN, ierr)
    narrow = 77
    call MPI_ADDRESS(source(9), narrow(1), ierr)
    call expect_class('old address', ierr, merge(MPI_SUCCESS, MPI_ERR_OTHER, at(1) <= huge(0)))
    call expect('its low half', narrow, [transfer(at(1), 0), 77])
    call MPI_COMM_SET_ERRHANDLER(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL, ierr)
    call MPI_COMM_SET_ERRHANDLER(self, MPI_ERRORS_ARE_FATAL, ierr)
  end subroutine

  subroutine counting()
    integer :: got(4), status(MPI_STATUS_SIZE), whole, elements
    integer(MPI_COUNT_KIND) :: big
    logical :: cancelled
    call MPI_TYPE_CONTIGUOUS(2, int, t, ierr)
    call MPI_TYPE_COMMIT(t, ierr)
    call MPI_SENDRECV(source(0), 3, int, 0, 0, got, 2, t, 0, 0, self, status, ierr)
    call MPI_GET_COUNT(status, t, whole, ierr)
    call MPI_GET_ELEMENTS(status, t, elements, ierr)
    call expect('one and a half pairs', [whole, elements], [MPI_UNDEFINED, 3])
    call MPI_GET_ELEMENTS_X(status, t, big, ierr)
    call expect('elements as a count', big, 3_8)
    call MPI_STATUS_SET_ELEMENTS(status, t, 6, ierr)
    call MPI_GET_ELEMENTS(status, t, elements, ierr)
    call expect('elements set', elements, 6)
    call MPI_STATUS_SET_ELEMENTS_X(status, int, 2_8**33, ierr)
    call MPI_STATUS_SET_CANCELLED(status, .true., ierr)
    call MPI_GET_ELEMENTS_X(status, int, big, ierr)
    call expect('elements set as a count', big, 2_8**33)
    call MPI_TEST_CANCELLED(status, cancelled, ierr)
    call expect('marked as cancelled', cancelled, .true.)
    call MPI_TYPE_FREE(t, ierr)
  end subroutine

end program
