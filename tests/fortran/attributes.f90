! ranks: 1 2
! Attributes as INTEGERs (MPI-1) and as addresses, with our callbacks and the predefined ones.
include 'check.inc'

module callbacks
  implicit none
  integer(8), parameter :: wide = 2_8**40 + 5
  ! What the last callback was given: the object, the keyval, the value and the extra state.
  integer(8) :: seen(4)
contains
  subroutine add_state(object, keyval, state, in, out, flag, ierror)
    integer :: object, keyval, state, in, out, ierror
    logical :: flag
    seen = [object, keyval, in, state]
    out = in + state
    flag = .true.
    ierror = 0
  end subroutine

  subroutine note_deletion(object, keyval, value, state, ierror)
    integer :: object, keyval, value, state, ierror
    seen = [object, keyval, value, state]
    ierror = 0
  end subroutine

  subroutine add_wide_state(object, keyval, state, in, out, flag, ierror)
    integer :: object, keyval, ierror
    integer(8) :: state, in, out
    logical :: flag
    seen = [int(object, 8), int(keyval, 8), in, state]
    out = in + state
    flag = .true.
    ierror = 0
  end subroutine

  subroutine note_wide_deletion(object, keyval, value, state, ierror)
    integer :: object, keyval, ierror
    integer(8) :: value, state
    seen = [int(object, 8), int(keyval, 8), value, state]
    ierror = 0
  end subroutine
end module

program attributes
  use check
  use callbacks
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD
  integer :: key, kept, dropped, copy, old, narrow(2)
  integer(MPI_ADDRESS_KIND) :: value
  logical :: flag

  call start()
  call predefined()
  call integers()
  call addresses()
  call on_datatypes()
  call finish()

contains

  subroutine expect_seen(what, object, attribute, state)
    character(*), intent(in) :: what
    integer, intent(in) :: object
    integer(8), intent(in) :: attribute, state
    call expect(what//' object and keyval', int(seen(1:2)), [object, key])
    call expect(what//' value', seen(3), attribute)
    call expect(what//' extra state', seen(4), state)
  end subroutine

  ! Fortran gets the value itself where C gets its address.
  subroutine predefined()
    call MPI_ATTR_GET(world, MPI_TAG_UB, narrow(1), flag, ierr)
    call expect('has MPI_TAG_UB', flag, .true.)
    call expect('MPI_TAG_UB is large enough', narrow(1) >= 32767, .true.)
    call MPI_COMM_GET_ATTR(world, MPI_TAG_UB, value, flag, ierr)
    call expect('MPI_TAG_UB as an address', value, int(narrow(1), 8))
    call MPI_COMM_GET_ATTR(world, MPI_HOST, value, flag, ierr)
    call expect('MPI_HOST', value, int(MPI_PROC_NULL, 8))
    call MPI_ATTR_GET(world, MPI_IO, narrow(1), flag, ierr)
    call expect('MPI_IO', narrow(1), MPI_ANY_SOURCE)
  end subroutine

  subroutine integers()
    call MPI_KEYVAL_CREATE(add_state, note_deletion, key, 100, ierr)
    call MPI_KEYVAL_CREATE(MPI_DUP_FN, MPI_NULL_DELETE_FN, kept, 0, ierr)
    call MPI_KEYVAL_CREATE(MPI_NULL_COPY_FN, MPI_NULL_DELETE_FN, dropped, 0, ierr)
    call MPI_ATTR_PUT(world, key, -300, ierr)
    call MPI_ATTR_PUT(world, kept, -2, ierr)
    call MPI_ATTR_PUT(world, dropped, 3, ierr)
    call MPI_COMM_DUP(world, copy, ierr)
    call expect_seen('copy', world, -300_8, 100_8)
    narrow = 77
    call MPI_ATTR_GET(copy, dropped, narrow(1), flag, ierr)
    call expect('MPI_NULL_COPY_FN', flag, .false.)
    call MPI_ATTR_GET(copy, key, narrow(1), flag, ierr)
    call expect('copied', narrow, [-200, 77])
    call MPI_ATTR_GET(copy, kept, narrow(1), flag, ierr)
    call expect('MPI_DUP_FN', narrow, [-2, 77])
    call MPI_COMM_GET_ATTR(world, kept, value, flag, ierr)
    call expect('an INTEGER is sign-extended', value, -2_8)
    old = copy
    call MPI_COMM_FREE(copy, ierr)
    call expect_seen('free', old, -200_8, 100_8)
    call MPI_ATTR_DELETE(world, key, ierr)
    call expect_seen('delete', world, -300_8, 100_8)
    call MPI_ATTR_GET(world, key, narrow(1), flag, ierr)
    call expect('deleted', flag, .false.)
    call MPI_KEYVAL_FREE(key, ierr)
    call expect('freed', key, MPI_KEYVAL_INVALID)
  end subroutine

  subroutine addresses()
    call MPI_COMM_CREATE_KEYVAL(add_wide_state, note_wide_deletion, key, 2*wide, ierr)
    call MPI_COMM_CREATE_KEYVAL(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, kept, 0_8, ierr)
    call MPI_COMM_CREATE_KEYVAL(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, dropped, 0_8, ierr)
    call MPI_COMM_SET_ATTR(world, key, wide, ierr)
    call MPI_COMM_SET_ATTR(world, kept, -wide, ierr)
    call MPI_COMM_SET_ATTR(world, dropped, wide, ierr)
    call MPI_COMM_DUP(world, copy, ierr)
    call expect_seen('wide copy', world, wide, 2*wide)
    call MPI_COMM_GET_ATTR(copy, key, value, flag, ierr)
    call expect('wide copied', value, 3*wide)
    call MPI_COMM_GET_ATTR(copy, kept, value, flag, ierr)
    call expect('MPI_COMM_DUP_FN', value, -wide)
    call MPI_COMM_GET_ATTR(copy, dropped, value, flag, ierr)
    call expect('MPI_COMM_NULL_COPY_FN', flag, .false.)
    call MPI_ATTR_GET(world, key, narrow(1), flag, ierr)
    call expect('an address is cut to its low half', narrow(1), 5)
    call MPI_COMM_DELETE_ATTR(copy, key, ierr)
    call expect_seen('wide delete', copy, 3*wide, 2*wide)
    call MPI_COMM_FREE(copy, ierr)
    call MPI_COMM_FREE_KEYVAL(key, ierr)
    call expect('wide freed', key, MPI_KEYVAL_INVALID)
  end subroutine

  subroutine on_datatypes()
    integer :: pair
    call MPI_TYPE_CONTIGUOUS(2, MPI_INTEGER, pair, ierr)
    call MPI_TYPE_CREATE_KEYVAL(add_wide_state, note_wide_deletion, key, 4*wide, ierr)
    call MPI_TYPE_CREATE_KEYVAL(MPI_TYPE_DUP_FN, MPI_TYPE_NULL_DELETE_FN, kept, 0_8, ierr)
    call MPI_TYPE_CREATE_KEYVAL(MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, dropped, 0_8, ierr)
    call MPI_TYPE_SET_ATTR(pair, key, wide, ierr)
    call MPI_TYPE_SET_ATTR(pair, kept, -wide, ierr)
    call MPI_TYPE_SET_ATTR(pair, dropped, wide, ierr)
    call MPI_TYPE_DUP(pair, copy, ierr)
    call expect_seen('type copy', pair, wide, 4*wide)
    call MPI_TYPE_GET_ATTR(copy, key, value, flag, ierr)
    call expect('type copied', value, 5*wide)
    call MPI_TYPE_GET_ATTR(copy, kept, value, flag, ierr)
    call expect('MPI_TYPE_DUP_FN', value, -wide)
    call MPI_TYPE_GET_ATTR(copy, dropped, value, flag, ierr)
    call expect('MPI_TYPE_NULL_COPY_FN', flag, .false.)
    call MPI_TYPE_DELETE_ATTR(copy, key, ierr)
    call expect_seen('type delete', copy, 5*wide, 4*wide)
    call MPI_TYPE_FREE(copy, ierr)
    call MPI_TYPE_FREE(pair, ierr)
    call MPI_TYPE_FREE_KEYVAL(key, ierr)
    call expect('type keyval freed', key, MPI_KEYVAL_INVALID)
  end subroutine

end program
