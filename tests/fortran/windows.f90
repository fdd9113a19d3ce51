! ranks: 1 2 3
! Windows of every flavour, their accesses and epochs, and what can be hung on them.
include 'check.inc'

module window_callbacks
  implicit none
  integer(8), parameter :: wide = 2_8**40 + 5
  integer :: seen_window, seen_code, deletions = 0
  integer(8) :: seen_value, seen_state
contains
  subroutine note_deletion(window, keyval, value, state, ierror)
    integer :: window, keyval, ierror
    integer(8) :: value, state
    seen_window = window
    seen_code = keyval
    seen_value = value
    seen_state = state
    deletions = deletions + 1
    ierror = 0
  end subroutine

  subroutine note_error(window, code)
    integer :: window, code
    seen_window = window
    seen_code = code
  end subroutine
end module

program windows
  use, intrinsic :: iso_c_binding
  use check
  use window_callbacks
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD, whole = MPI_INTEGER
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 16
  integer, volatile :: cells(4), out(4), got(4)
  integer :: win
  logical :: flag

  call start()
  cells = 0
  call MPI_WIN_CREATE(cells, bytes, 4, MPI_INFO_NULL, world, win, ierr)
  call description()
  call active()
  call passive()
  call requests()
  call handlers()
  call attributes_and_free()
  call allocated_window()
  call shared_window()
  call dynamic_window()
  call finish()

contains

  integer(8) function attribute(key)
    integer, intent(in) :: key
    call MPI_WIN_GET_ATTR(win, key, attribute, flag, ierr)
    call expect('has the attribute', flag, .true.)
  end function

  ! Fortran gets the predefined values themselves where C gets their addresses.
  subroutine description()
    character(MPI_MAX_OBJECT_NAME) :: text
    integer(MPI_ADDRESS_KIND) :: address
    integer :: info, n
    call MPI_GET_ADDRESS(cells, address, ierr)
    call expect('base', attribute(MPI_WIN_BASE), address)
    call expect('size', attribute(MPI_WIN_SIZE), bytes)
    call expect('unit', attribute(MPI_WIN_DISP_UNIT), 4_8)
    call expect('flavour', attribute(MPI_WIN_CREATE_FLAVOR), int(MPI_WIN_FLAVOR_CREATE, 8))
    call expect('model', attribute(MPI_WIN_MODEL), int(MPI_WIN_UNIFIED, 8))
    call MPI_WIN_SET_NAME(win, 'halo  ', ierr)
    text = repeat('#', len(text))
    call MPI_WIN_GET_NAME(win, text, n, ierr)
    call expect('name', text, 'halo')
    call expect('its length', n, 4)
    call MPI_INFO_CREATE(info, ierr)
    call MPI_INFO_SET(info, 'accumulate_ops', 'same_op', ierr)
    call MPI_WIN_SET_INFO(win, info, ierr)
    call MPI_INFO_FREE(info, ierr)
    call MPI_WIN_GET_INFO(win, info, ierr)
    call MPI_INFO_GET(info, 'accumulate_ops', len(text), text, flag, ierr)
    call expect('hint', text, 'same_op')
    call MPI_INFO_SET(info, 'accumulate_ops', 'same_op_no_op', ierr)
    call MPI_WIN_SET_INFO(win, info, ierr)
    call MPI_INFO_FREE(info, ierr)
  end subroutine

  subroutine active()
    integer :: group, n
    out = [10, 20, 30, 40] + me
    call MPI_WIN_FENCE(MPI_MODE_NOPRECEDE, win, ierr)
    call MPI_PUT(out, 2, whole, right, 1_8, 2, whole, win, ierr)
    call MPI_WIN_FENCE(MPI_MODE_NOSUCCEED, win, ierr)
    call expect('put', cells, [0, 10 + left, 20 + left, 0])

    call MPI_WIN_GET_GROUP(win, group, ierr)
    call MPI_GROUP_SIZE(group, n, ierr)
    call expect('group', n, np)
    call MPI_WIN_POST(group, 0, win, ierr)
    call MPI_WIN_START(group, 0, win, ierr)
    call MPI_GET(got, 4, whole, right, 0_8, 4, whole, win, ierr)
    call MPI_WIN_COMPLETE(win, ierr)
    call MPI_WIN_WAIT(win, ierr)
    call expect('get', got, [0, 10 + me, 20 + me, 0])

    call MPI_WIN_POST(group, 0, win, ierr)
    call MPI_WIN_TEST(win, flag, ierr)
    call expect('exposed', flag, .false.)
    call MPI_WIN_START(group, 0, win, ierr)
    call MPI_ACCUMULATE(out, 2, whole, right, 0_8, 2, whole, MPI_SUM, win, ierr)
    call MPI_WIN_COMPLETE(win, ierr)
    do while (.not. flag)
      call MPI_WIN_TEST(win, flag, ierr)
    end do
    call expect('exposed no more', flag, .true.)
    call expect('accumulate', cells, [10 + left, 30 + 2*left, 20 + left, 0])
    call MPI_GROUP_FREE(group, ierr)
    call MPI_BARRIER(world, ierr)
  end subroutine

  subroutine passive()
    out = [5, 6, 7, 0]
    call MPI_WIN_LOCK(MPI_LOCK_EXCLUSIVE, right, 0, win, ierr)
    call MPI_GET_ACCUMULATE(out, 2, whole, got, 2, whole, right, 0_8, 2, whole, MPI_REPLACE, win, ierr)
    call MPI_WIN_FLUSH(right, win, ierr)
    call expect('get and accumulate', got(1:2), [10 + me, 30 + 2*me])
    call MPI_FETCH_AND_OP(out(3), got(1), whole, right, 2_8, MPI_REPLACE, win, ierr)
    call MPI_WIN_FLUSH_LOCAL(right, win, ierr)
    call expect('fetch', got(1), 20 + me)
    call MPI_COMPARE_AND_SWAP(out(1), out(4), got(1), whole, right, 3_8, win, ierr)
    call MPI_WIN_UNLOCK(right, win, ierr)
    call expect('swap', got(1), 0)
    call MPI_BARRIER(world, ierr)
  end subroutine

  subroutine requests()
    integer :: request
    call MPI_WIN_LOCK_ALL(0, win, ierr)
    call MPI_WIN_SYNC(win, ierr)
    call expect('after the lock', cells, [5, 6, 7, 5])
    call MPI_BARRIER(world, ierr)
    out = [1, 2, 3, 4] + me
    call MPI_RPUT(out, 4, whole, right, 0_8, 4, whole, win, request, ierr)
    call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
    call MPI_WIN_FLUSH_ALL(win, ierr)
    call MPI_RACCUMULATE(out, 4, whole, right, 0_8, 4, whole, MPI_SUM, win, request, ierr)
    call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
    call MPI_RGET_ACCUMULATE(out, 4, whole, got, 4, whole, right, 0_8, 4, whole, MPI_SUM, win, request, ierr)
    call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
    call expect('request to get and accumulate', got, 2*out)
    call MPI_WIN_FLUSH_ALL(win, ierr)
    call MPI_RGET(got, 4, whole, right, 0_8, 4, whole, win, request, ierr)
    call MPI_WAIT(request, MPI_STATUS_IGNORE, ierr)
    call expect('request to get', got, 3*out)
    call MPI_GET(got, 1, whole, right, 3_8, 1, whole, win, ierr)
    call MPI_WIN_FLUSH_LOCAL_ALL(win, ierr)
    call expect('flushed get', got(1), 3*out(4))
    call MPI_WIN_UNLOCK_ALL(win, ierr)
  end subroutine

  subroutine handlers()
    integer :: handler, current
    call MPI_WIN_CREATE_ERRHANDLER(note_error, handler, ierr)
    call MPI_WIN_SET_ERRHANDLER(win, handler, ierr)
    call MPI_WIN_GET_ERRHANDLER(win, current, ierr)
    call expect('handler', current, handler)
    call MPI_ERRHANDLER_FREE(current, ierr)
    call MPI_ERRHANDLER_FREE(handler, ierr)
    call MPI_WIN_CALL_ERRHANDLER(win, MPI_ERR_OTHER, ierr)
    call expect('called by hand', [seen_window, seen_code], [win, MPI_ERR_OTHER])
    call MPI_WIN_UNLOCK(right, win, ierr)
    call expect_class('no lock', seen_code, MPI_ERR_RMA_SYNC)
  end subroutine

  subroutine attributes_and_free()
    integer :: key, plain, old
    call MPI_WIN_CREATE_KEYVAL(MPI_WIN_NULL_COPY_FN, note_deletion, key, 2*wide, ierr)
    call MPI_WIN_CREATE_KEYVAL(MPI_WIN_DUP_FN, MPI_WIN_NULL_DELETE_FN, plain, 0_8, ierr)
    call MPI_WIN_SET_ATTR(win, plain, -wide, ierr)
    call MPI_WIN_SET_ATTR(win, key, wide, ierr)
    call expect('plain attribute', attribute(plain), -wide)
    call MPI_WIN_DELETE_ATTR(win, key, ierr)
    call expect('deletion', [deletions, seen_window, seen_code], [1, win, key])
    call expect('its value', seen_value, wide)
    call expect('its extra state', seen_state, 2*wide)
    call MPI_WIN_SET_ATTR(win, key, 3*wide, ierr)
    call MPI_WIN_FREE_KEYVAL(key, ierr)
    call MPI_WIN_FREE_KEYVAL(plain, ierr)
    call expect('keyval freed', key, MPI_KEYVAL_INVALID)
    old = win
    call MPI_WIN_FREE(win, ierr)
    call expect('freed', [win, deletions, seen_window], [MPI_WIN_NULL, 2, old])
    call expect('the value at the end', seen_value, 3*wide)
  end subroutine

  subroutine allocated_window()
    integer(MPI_ADDRESS_KIND) :: base
    integer, pointer, volatile :: mine(:)
    call MPI_WIN_ALLOCATE(bytes, 4, MPI_INFO_NULL, world, base, win, ierr)
    call c_f_pointer(transfer(base, c_null_ptr), mine, [4])
    out = [1, 2, 3, 4] + me
    call MPI_WIN_FENCE(0, win, ierr)
    call MPI_PUT(out, 4, whole, right, 0_8, 4, whole, win, ierr)
    call MPI_WIN_FENCE(0, win, ierr)
    call expect('allocated', mine, [1, 2, 3, 4] + left)
    call MPI_WIN_FREE(win, ierr)
  end subroutine

  subroutine shared_window()
    integer(MPI_ADDRESS_KIND) :: base, length
    integer, pointer, volatile :: part(:)
    integer :: host, place, last, unit
    call MPI_COMM_SPLIT_TYPE(world, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, host, ierr)
    call MPI_COMM_RANK(host, place, ierr)
    call MPI_COMM_SIZE(host, last, ierr)
    last = last - 1
    call MPI_WIN_ALLOCATE_SHARED(bytes, 4, MPI_INFO_NULL, host, base, win, ierr)
    call c_f_pointer(transfer(base, c_null_ptr), part, [4])
    part = 100 + place
    call MPI_WIN_FENCE(0, win, ierr)
    call MPI_WIN_SHARED_QUERY(win, last, length, unit, base, ierr)
    call expect('size and unit', [int(length), unit], [16, 4])
    call c_f_pointer(transfer(base, c_null_ptr), part, [4])
    call expect('shared', part(4), 100 + last)
    call MPI_WIN_FREE(win, ierr)
    call MPI_COMM_FREE(host, ierr)
  end subroutine

  subroutine dynamic_window()
    integer(MPI_ADDRESS_KIND) :: mine, theirs
    cells = 0
    out = me + 1
    call MPI_WIN_CREATE_DYNAMIC(MPI_INFO_NULL, world, win, ierr)
    call MPI_WIN_ATTACH(win, cells, bytes, ierr)
    call MPI_GET_ADDRESS(cells(3), mine, ierr)
    call MPI_SENDRECV(mine, 1, MPI_AINT, left, 0, theirs, 1, MPI_AINT, right, 0, world, MPI_STATUS_IGNORE, ierr)
    call MPI_WIN_FENCE(0, win, ierr)
    call MPI_PUT(out, 1, whole, right, theirs, 1, whole, win, ierr)
    call MPI_WIN_FENCE(MPI_MODE_NOSUCCEED, win, ierr)
    call expect('dynamic', cells, [0, 0, left + 1, 0])
    call MPI_WIN_DETACH(win, cells, ierr)
    call MPI_WIN_FREE(win, ierr)
  end subroutine

end program
