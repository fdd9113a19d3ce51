! What mpi_f08 does differently from mpif.h. tests/dropin also builds this with the module of MPICH 4.0.
! ranks: 2
! flags: -Wno-unused-dummy-argument
! peers: no
include 'check.inc'
module callbacks
  use, intrinsic :: iso_c_binding
  use mpi_f08
  implicit none
  integer :: events = 0
  type(MPI_Comm) :: blamed
  type(MPI_File) :: blamed_file
contains
  subroutine add_twice(invec, inoutvec, len, datatype)
    type(c_ptr), value :: invec, inoutvec
    integer :: len
    type(MPI_Datatype) :: datatype
    integer, pointer :: in(:), inout(:)
    call c_f_pointer(invec, in, [len])
    call c_f_pointer(inoutvec, inout, [len])
    if (datatype == MPI_INTEGER) inout = inout + 2 * in
  end subroutine

  subroutine copy(oldcomm, keyval, extra_state, in, out, flag, ierror)
    type(MPI_Comm) :: oldcomm
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: extra_state, in, out
    logical :: flag
    out = in + extra_state
    flag = oldcomm == MPI_COMM_WORLD
    ierror = MPI_SUCCESS
  end subroutine

  subroutine on_error(comm, code)
    type(MPI_Comm) :: comm
    integer :: code
    blamed = comm
  end subroutine

  subroutine on_file_error(file, code)
    type(MPI_File) :: file
    integer :: code
    blamed_file = file
  end subroutine

  subroutine query(extra_state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    type(MPI_Status) :: status
    integer :: ierror
    status%MPI_TAG = int(extra_state)
    call MPI_Status_set_elements(status, MPI_INTEGER, 3, ierror)
  end subroutine

  subroutine release(extra_state, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    integer :: ierror
    events = events + 1
    ierror = MPI_SUCCESS
  end subroutine

  subroutine cancel(extra_state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: extra_state
    logical :: complete
    integer :: ierror
    if (complete) events = events + 10
    ierror = MPI_SUCCESS
  end subroutine

  subroutine extent_in_file(datatype, extent, extra_state, ierror)
    type(MPI_Datatype) :: datatype
    integer(MPI_ADDRESS_KIND) :: extent, extra_state
    integer :: ierror
    extent = extra_state
    ierror = MPI_SUCCESS
  end subroutine
end module

program f08_interfaces
  use check, only: expect, passed, me, np, left, right, find_place
  use callbacks
  implicit none
  interface
    subroutine start_counting() bind(c)
    end subroutine
    integer(c_int) function counted() bind(c)
      import
    end function
    integer(c_int) function is_ignored(status, statuses) bind(c)
      import
      type(MPI_Status) :: status, statuses(*)
    end function
    integer(c_int) function source_in_c(status) bind(c)
      import
      type(MPI_Status) :: status
    end function
    integer(c_long) function swap_attribute(comm, keyval) bind(c)
      import
      type(MPI_Comm) :: comm
      integer(c_int) :: keyval
    end function
  end interface
  type(MPI_Comm) :: parent
  integer :: provided

  call MPI_Init_thread(required=MPI_THREAD_FUNNELED, provided=provided)
  call MPI_Comm_get_parent(parent)
  if (parent /= MPI_COMM_NULL) then
    call get_command_argument(1, length=provided)
    call MPI_Send(10 * command_argument_count() + provided, 1, MPI_INTEGER, 0, 0, parent)
    call MPI_Comm_disconnect(parent)
    call MPI_Finalize()
    stop
  end if
  call find_place()
  call handles()
  call messages()
  call special_arguments()
  call strings()
  call procedures()
  call attributes()
  call address_of_a_class()
  call memory_and_files()
  call profiling()
  call spawning()
  call MPI_Finalize()
  call passed()

contains

  subroutine handles()
    class(*), allocatable :: anything
    type(MPI_Datatype) :: types(2)
    complex(8) :: z(2, 2)
    integer(2) :: short
    integer :: bytes
    types = [MPI_REAL, MPI_INTEGER]
    call expect('==', all((types == MPI_INTEGER) .eqv. [.false., .true.]), .true.)
    call expect('/=', MPI_FILE_NULL /= MPI_FILE_NULL .or. MPI_SUM == MPI_MAX, .false.)
    call expect('a handle and an integer', MPI_COMM_SELF == MPI_COMM_SELF%MPI_VAL .and. 7 /= MPI_INFO_NULL, .true.)
    allocate (anything, source=MPI_COMM_SELF)
    bytes = 0
    select type (anything)
    class default
      bytes = storage_size(anything) / 8
    end select
    call expect('a handle in a CLASS(*)', bytes, 4)
    z = 0
    short = 0
    call MPI_Sizeof(z, bytes)
    call expect('MPI_Sizeof an array', bytes, 16)
    call MPI_Sizeof(short, bytes)
    call expect('MPI_Sizeof a scalar', bytes, 2)
    call expect('MPI_Aint_diff', MPI_Aint_diff(MPI_Aint_add(5_8, 4_8), 2_8), 7_8)
    call expect('the clock', MPI_Wtick() > 0 .and. MPI_Wtick() < 1, .true.)
  end subroutine

  subroutine messages()
    type(MPI_Status) :: status, again
    type(MPI_Request) :: requests(2)
    type(MPI_Datatype) :: huge_type
    integer, asynchronous :: got(4)
    integer :: code, old(MPI_STATUS_SIZE), index
    integer(MPI_COUNT_KIND) :: count
    got = -1
    code = -1
    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got(2::2), 2_MPI_COUNT_KIND, MPI_INTEGER, left, MPI_ANY_TAG, MPI_COMM_WORLD, requests(2))
    call MPI_Send(comm=MPI_COMM_WORLD, tag=9, dest=right, datatype=MPI_INTEGER, count=2, buf=[me, 5], ierror=code)
    call MPI_Waitany(2, requests, index, status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    call expect('a message', [got, code, index, int(count)], [-1, left, -1, 5, MPI_SUCCESS, 2, 2])
    call MPI_Status_f082f(status, old)
    call MPI_Status_f2f08(old, again, code)
    call expect('its status', [old(MPI_SOURCE), again%MPI_TAG, source_in_c(status), code], [left, 9, left, MPI_SUCCESS])
    call MPI_Type_contiguous(2_MPI_COUNT_KIND**32, MPI_INTEGER, huge_type)
    call MPI_Type_size(huge_type, count)
    call expect('a large count', count, 2_8**34)
    call MPI_Type_free(huge_type)
    call expect('a freed handle', huge_type == MPI_DATATYPE_NULL, .true.)
  end subroutine

  subroutine special_arguments()
    integer, volatile :: value
    integer(MPI_ADDRESS_KIND) :: address(1)
    type(MPI_Datatype) :: absolute
    type(MPI_Comm) :: graph
    integer :: in, out
    logical :: weighted
    value = me + 1
    call MPI_Allreduce(MPI_IN_PLACE, value, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call expect('MPI_IN_PLACE', value, np * (np + 1) / 2)
    call MPI_Get_address(value, address(1))
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute)
    call MPI_Type_commit(absolute)
    value = me
    call MPI_Sendrecv_replace(MPI_BOTTOM, 1, absolute, right, 0, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_F_sync_reg(value)
    call expect('MPI_BOTTOM', value, left)
    call MPI_Type_free(absolute)
    call expect('MPI_STATUS_IGNORE is not written', MPI_STATUS_IGNORE%count_lo, 0)
    call expect('MPI_F08_STATUS_IGNORE', is_ignored(MPI_STATUS_IGNORE, MPI_STATUSES_IGNORE), 1)
    call MPI_Dist_graph_create(MPI_COMM_WORLD, 1, [me], [1], [right], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph)
    call MPI_Dist_graph_neighbors_count(graph, in, out, weighted)
    call expect('MPI_UNWEIGHTED', weighted, .false.)
    call MPI_Comm_free(graph)
  end subroutine

  subroutine strings()
    character(MPI_MAX_OBJECT_NAME) :: name
    type(MPI_Info) :: info
    integer :: length
    logical :: found
    call MPI_Comm_set_name(MPI_COMM_SELF, 'only me  ')
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length)
    call expect('a name', name, 'only me')
    call expect('its length', length, 7)
    call MPI_Info_create(info)
    call MPI_Info_set(info, ' key ', 'value')
    call MPI_Info_get(info, 'key', 3, name, found)
    call expect('an info value', name, 'val')
    call MPI_Info_free(info)
  end subroutine

  subroutine procedures()
    type(MPI_Op) :: op
    type(MPI_Errhandler) :: handler
    type(MPI_Request) :: request
    type(MPI_Status) :: status
    integer(MPI_ADDRESS_KIND) :: state
    integer :: values(4), code, count
    values = [1, 2, 3, 4]
    call MPI_Op_create(add_twice, .false., op)
    call MPI_Reduce_local([10, 20], values(::2), 2, MPI_INTEGER, op)
    call expect('an operation', values, [21, 2, 43, 4])
    call MPI_Op_free(op)
    call MPI_Comm_create_errhandler(on_error, handler)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler)
    call MPI_Errhandler_free(handler)
    call MPI_Send(values, 1, MPI_INTEGER, np, 0, MPI_COMM_WORLD, code)
    call expect('an error handler', blamed == MPI_COMM_WORLD .and. code /= MPI_SUCCESS, .true.)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_ARE_FATAL)
    state = 42
    call MPI_Grequest_start(query, release, cancel, state, request)
    call MPI_Grequest_complete(request)
    call MPI_Cancel(request)
    call MPI_Wait(request, status)
    call MPI_Get_count(status, MPI_INTEGER, count)
    call expect('a generalized request', [status%MPI_TAG, count, events], [42, 3, 11])
  end subroutine

  subroutine attributes()
    type(MPI_Comm) :: twin
    integer(MPI_ADDRESS_KIND) :: value
    integer :: keys(3), i
    logical :: found
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, value, found)
    call expect('MPI_TAG_UB', found .and. value >= 32767 .and. value <= huge(0), .true.)
    call MPI_Comm_create_keyval(copy, MPI_COMM_NULL_DELETE_FN, keys(1), 5_8)
    call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, keys(2), 0_8)
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, keys(3), 0_8)
    do i = 1, 3
      call MPI_Comm_set_attr(MPI_COMM_WORLD, keys(i), 2_8**40)
    end do
    call MPI_Comm_dup(MPI_COMM_WORLD, twin)
    call MPI_Comm_get_attr(twin, keys(1), value, found)
    call expect('a copy callback', value, 2_8**40 + 5)
    call MPI_Comm_get_attr(twin, keys(3), value, found)
    call expect('MPI_COMM_NULL_COPY_FN', found, .false.)
    call expect('an attribute in C', swap_attribute(twin, keys(2)), 2_8**40)
    call MPI_Comm_get_attr(twin, keys(2), value, found)
    call expect('an attribute from C', value, 77_8)
    call MPI_Comm_free(twin)
  end subroutine

  subroutine address_of_a_class()
    type pair
      integer :: first, second
    end type
    class(pair), allocatable :: both
    integer(MPI_ADDRESS_KIND) :: base, second
    allocate (both)
    call MPI_Get_address(both, base)
    call MPI_Get_address(both%second, second)
    call expect('the address of a CLASS variable', second - base, 4_8)
  end subroutine

  subroutine memory_and_files()
    type(c_ptr) :: address, detached
    integer, pointer :: block(:)
    type(MPI_File) :: fh
    type(MPI_Errhandler) :: handler
    integer(MPI_ADDRESS_KIND) :: extent
    integer :: bytes
    call MPI_Alloc_mem(400_8, MPI_INFO_NULL, address)
    call c_f_pointer(address, block, [100])
    call MPI_Buffer_attach(block, 400)
    call MPI_Buffer_detach(detached, bytes)
    call expect('a detached buffer', c_associated(detached, address) .and. bytes == 400, .true.)
    call MPI_Free_mem(block)
    call MPI_Register_datarep('same', MPI_CONVERSION_FN_NULL, MPI_CONVERSION_FN_NULL, extent_in_file, 4_8)
    call MPI_File_open(MPI_COMM_SELF, '/proc/self/exe', MPI_MODE_RDONLY, MPI_INFO_NULL, fh)
    call MPI_File_set_view(fh, 0_8, MPI_INTEGER, MPI_INTEGER, 'same', MPI_INFO_NULL)
    call MPI_File_get_type_extent(fh, MPI_INTEGER, extent)
    call MPI_File_read(fh, bytes, 1, MPI_INTEGER, MPI_STATUS_IGNORE)
    call expect('a data representation', [int(extent), bytes], [4, transfer(achar(127) // 'ELF', 0)])
    call MPI_File_create_errhandler(on_file_error, handler)
    call MPI_File_set_errhandler(fh, handler)
    call MPI_Errhandler_free(handler)
    call MPI_File_call_errhandler(fh, MPI_ERR_IO)
    call expect('the handler of a file', blamed_file == fh, .true.)
    call MPI_File_close(fh)
    call expect('a closed file', fh == MPI_FILE_NULL, .true.)
  end subroutine

  subroutine profiling()
    integer :: from(6), to(6)
    from = 1
    call start_counting()
    call MPI_Sendrecv(from(::2), 3, MPI_INTEGER, right, 0, to(::2), 3, MPI_INTEGER, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Allreduce(from(::2), to(::2), 3, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
    call expect('a profiler sees each call, and no other', counted(), 11)
    call PMPI_Allreduce(from(::2), to(2::2), 3, MPI_INTEGER, MPI_MAX, MPI_COMM_WORLD)
    call expect('it sees no PMPI_ call', counted(), 11)
    call expect('their results', to, [np, 1, np, 1, np, 1])
  end subroutine

  subroutine spawning()
    character(4096) :: self(1)
    character(2) :: arguments(1, 3)
    type(MPI_Comm) :: child
    integer :: count, round
    if (me /= 0) return
    call get_command_argument(0, self(1))
    arguments(1, :) = [' a', 'b ', '  ']
    MPI_ARGV_NULL = 'x' ! its address counts, not its value
    do round = 0, 1
      if (round == 0) then
        call MPI_Comm_spawn(self(1), MPI_ARGV_NULL, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, child, MPI_ERRCODES_IGNORE)
      else
        call MPI_Comm_spawn_multiple(1, self, arguments, [1], [MPI_INFO_NULL], 0, MPI_COMM_SELF, child, MPI_ERRCODES_IGNORE)
      end if
      call MPI_Recv(count, 1, MPI_INTEGER, 0, 0, child, MPI_STATUS_IGNORE)
      call expect('the arguments of a child', count, 22 * round)
      call MPI_Comm_disconnect(child)
    end do
  end subroutine
end program
