! The mpi module: keyword arguments, every shape of argument, MPI_SIZEOF and the C_PTR overloads.
! ranks: 1 3
include 'check.inc'

program module_interfaces
  use check
  use mpi
  implicit none
  call start()
  call sizes()
  call keywords()
  call buffers()
  call handles()
  call pointers()
  call callbacks()
  call finish()

contains

  subroutine sizes()
    integer(1) :: tiny(2, 3, 4)
    integer(8) :: wide
    real :: matrix(4, 4)
    real(selected_real_kind(30)) :: quad
    complex(8) :: pair(0)
    logical :: flag
    integer :: n
    tiny = 0; wide = 0; matrix = 0; quad = 0; flag = .false.
    ierr = -1
    call MPI_Sizeof(tiny, n, ierr)
    call expect('size of INTEGER(1)', [n, ierr], [1, MPI_SUCCESS])
    call MPI_Sizeof(size=n, x=wide, ierror=ierr)
    call expect('size of INTEGER(8)', n, 8)
    call MPI_Sizeof(matrix(1, ::2), n, ierr)
    call expect('size in a section', n, 4)
    call MPI_Sizeof(quad, n, ierr)
    call expect('size of a quadruple', n, 16)
    call MPI_Sizeof(flag, n, ierr)
    call expect('size of LOGICAL', n, 4)
    call PMPI_Sizeof(pair, n, ierr)
    call expect('size in an empty array', n, 16)
    call MPI_Sizeof(1d0, n, ierr)
    call expect('size of a constant', n, 8)
    call MPI_Sizeof('a', n, ierr)
    call expect('size of CHARACTER', n, 1)
  end subroutine

  subroutine keywords()
    integer :: got, status(MPI_STATUS_SIZE), world, group, ranges(3, 1), length
    character(MPI_MAX_OBJECT_NAME) :: name
    call MPI_Sendrecv(comm=MPI_COMM_WORLD, recvbuf=got, recvcount=1, recvtype=MPI_INTEGER, source=left, recvtag=7, &
                      sendbuf=me, sendcount=1, sendtype=MPI_INTEGER, dest=right, sendtag=7, ierror=ierr, status=status)
    call expect('message', [got, status(MPI_SOURCE), status(MPI_TAG)], [left, left, 7])
    call PMPI_Comm_group(group=world, comm=MPI_COMM_WORLD, ierror=ierr)
    ranges(:, 1) = [0, np - 1, 2]
    call MPI_Group_range_incl(world, n=1, ranges=ranges, newgroup=group, ierror=ierr)
    call MPI_Group_size(group, got, ierr)
    call expect('even ranks', got, (np + 1) / 2)
    call MPI_Group_free(group, ierr)
    call MPI_Group_free(world, ierr)
    call MPI_Comm_get_name(resultlen=length, comm_name=name, comm=MPI_COMM_SELF, ierror=ierr)
    call expect('name', name(:length), 'MPI_COMM_SELF')
    call expect('sum of addresses', MPI_Aint_add(disp=2_MPI_ADDRESS_KIND**40, base=1_MPI_ADDRESS_KIND), 2_8**40 + 1)
    call expect('tick', MPI_Wtick() > 0 .and. MPI_Wtick() < 1, .true.)
  end subroutine

  ! These behave as under mpif.h.
  subroutine buffers()
    integer, asynchronous :: grid(3, 4)
    integer, volatile :: far
    integer :: i, requests(2), statuses(MPI_STATUS_SIZE, 2), absolute
    integer(MPI_ADDRESS_KIND) :: addresses(2)
    character(8) :: text
    grid = reshape([(100 * me + i, i = 1, 12)], [3, 4])
    call MPI_Irecv(grid(2, 3), 5, MPI_INTEGER, left, 0, MPI_COMM_WORLD, requests(1), ierr)
    call MPI_Isend(grid(2, 1), 5, MPI_INTEGER, right, 0, MPI_COMM_WORLD, requests(2), ierr)
    call MPI_Waitall(2, requests, statuses, ierr)
    call expect('an element starts a buffer', [grid(2:, 3), grid(:, 4)], [(100 * left + i, i = 2, 6)])
    call expect('source', statuses(MPI_SOURCE, 1), left)

    grid = 1
    call MPI_Allreduce(MPI_IN_PLACE, grid(2, :), 4, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
    call expect('a row, in place', [grid], [(1, np, 1, i = 1, 4)])
    call MPI_Allreduce([me, 2] + 1, grid, 2, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD, ierr)
    call expect('an expression', grid(:2, 1), [np, 3])
    call pass_on(grid)
    call expect('an array of assumed size', grid(:2, 1), [np * np, 3 * np])

    text = merge('from 0  ', '????????', me == 0)
    call MPI_Bcast(text, len(text), MPI_CHARACTER, 0, MPI_COMM_WORLD, ierr)
    call expect('text', text, 'from 0')

    call MPI_Get_address(grid, addresses(1), ierr)
    call MPI_Get_address(grid(1, 2), addresses(2), ierr)
    call expect('distance', MPI_Aint_diff(addresses(2), addresses(1)), 12_8)
    far = me
    call MPI_Get_address(far, addresses(1), ierr)
    call MPI_Type_create_hindexed(1, [1], addresses, MPI_INTEGER, absolute, ierr)
    call MPI_Type_commit(absolute, ierr)
    call MPI_Sendrecv_replace(MPI_BOTTOM, 1, absolute, right, 0, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    call MPI_F_sync_reg(far)
    call expect('from the bottom', far, left)
    call expect('the ignored status', MPI_STATUS_IGNORE, [0, 0, 0, 0, 0])
    call MPI_Type_free(absolute, ierr)

    call MPI_Buffer_attach(MPI_BUFFER_AUTOMATIC, 0, ierr)
    call MPI_Bsend(me, 1, MPI_INTEGER, right, 0, MPI_COMM_WORLD, ierr)
    call MPI_Recv(i, 1, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierr)
    call expect('buffered', i, left)
    call MPI_Buffer_detach(grid, i, ierr)
  end subroutine

  subroutine handles()
    type(MPI_Status) :: record
    integer :: statuses(MPI_STATUS_SIZE, 2), got(2), n
    call expect('operators', MPI_Comm(1) == MPI_Comm(1) .and. MPI_Win(1) /= MPI_Win(2), .true.)
    ! Here an element stands for an array of integers.
    call MPI_Sendrecv([1, 2], 2, MPI_INTEGER, right, 3, got, 2, MPI_INTEGER, left, 3, MPI_COMM_WORLD, statuses(1, 2), ierr)
    call MPI_Status_f2f08(statuses(1, 2), record, ierr)
    call expect('TYPE(MPI_Status)', [record%MPI_SOURCE, record%MPI_TAG], [left, 3])
    call MPI_Status_f082f(record, statuses(:, 1), ierr)
    call MPI_Get_count(statuses, MPI_INTEGER, n, ierr)
    call expect('count after both conversions', n, 2)
  end subroutine

  subroutine pass_on(values)
    integer :: values(*)
    call MPI_Allreduce(MPI_IN_PLACE, values, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  end subroutine

  subroutine pointers()
    use, intrinsic :: iso_c_binding
    type(c_ptr) :: base
    integer, pointer :: values(:)
    integer(MPI_ADDRESS_KIND) :: address, bytes
    integer :: win, unit
    call MPI_Alloc_mem(8_MPI_ADDRESS_KIND, MPI_INFO_NULL, base, ierr)
    call c_f_pointer(base, values, [2])
    values = 1
    call MPI_Free_mem(values, ierr)
    call expect('ierror of MPI_Free_mem', ierr, MPI_SUCCESS)
    call MPI_Win_allocate_shared(8_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_SELF, base, win, ierr)
    call MPI_Win_shared_query(win, 0, bytes, unit, address, ierr)
    call expect('the address as an integer', address, transfer(base, address))
    call MPI_Win_free(win, ierr)
  end subroutine

  subroutine callbacks()
    integer :: keyval, original, copy
    integer(MPI_ADDRESS_KIND) :: value
    logical :: flag
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keyval, 0_MPI_ADDRESS_KIND, ierr)
    call MPI_Comm_dup(MPI_COMM_SELF, original, ierr)
    call MPI_Comm_set_attr(original, keyval, 2_MPI_ADDRESS_KIND**40, ierr)
    call MPI_Comm_dup(original, copy, ierr)
    call MPI_Comm_get_attr(copy, keyval, value, flag, ierr)
    call expect('the copied attribute', value, 2_8**40)
    call MPI_COMM_NULL_COPY_FN(oldcomm=copy, comm_keyval=keyval, extra_state=0_8, attribute_val_in=1_8, &
                               attribute_val_out=value, flag=flag, ierror=ierr)
    call expect('flag of MPI_COMM_NULL_COPY_FN', flag, .false.)
    call MPI_Comm_free(copy, ierr)
    call MPI_Comm_free(original, ierr)
    call MPI_Comm_free_keyval(keyval, ierr)
  end subroutine

end program
