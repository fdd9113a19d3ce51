! Array sections with gaps, in every kind of call. Each check covers the whole array, gaps included.
! ranks: 1 3
! flags: -O1
! peers: no
! fails: beyond: MPI_Isend; argument buf is an array section that has 12 bytes
include 'check.inc'
module sections
  use mpi_f08
  use check, only: expect, me, np, left, right
  implicit none
  type(MPI_Comm), parameter :: world = MPI_COMM_WORLD
  integer, asynchronous :: a(6, 5, 4), b(6, 5, 4)
  integer :: want(6, 5, 4)
  type(MPI_Request) :: requests(2)
contains
  ! What a holds on a rank.
  function of(rank)
    integer, intent(in) :: rank
    integer :: of(6, 5, 4), i
    of = reshape([(1000 * rank + i, i = 1, size(of))], shape(of))
  end function

  ! The elements of a(1:5:2, 2:5, 1:4:3) on a rank, in order.
  function sent(rank)
    integer, intent(in) :: rank
    integer :: sent(24), whole(6, 5, 4)
    whole = of(rank)
    sent = reshape(whole(1:5:2, 2:5, 1:4:3), [24])
  end function

  subroutine reset()
    a = of(me)
    b = -1
  end subroutine

  ! b(6:1:-3, 1:5:2, :) must hold values at these positions, and b nothing else.
  subroutine verify(what, positions, values)
    character(*), intent(in) :: what
    integer, intent(in) :: positions(:), values(:)
    integer :: image(24)
    image = -1
    image(positions) = values
    want = -1
    want(6:1:-3, 1:5:2, :) = reshape(image, [2, 3, 4])
    call expect(what, reshape(b, [size(b)]), reshape(want, [size(b)]))
    call expect(what // ': the source', all(a == of(me)), .true.)
    call reset()
  end subroutine

  function upto(n)
    integer, intent(in) :: n
    integer :: upto(n), i
    upto = [(i, i = 1, n)]
  end function

  subroutine exchange(what, count, datatype, positions)
    character(*), intent(in) :: what
    integer, intent(in) :: count, positions(:)
    type(MPI_Datatype), intent(in) :: datatype
    type(MPI_Status) :: statuses(2)
    integer :: from(24), received
    call MPI_Irecv(b(6:1:-3, 1:5:2, :), count, datatype, left, 0, world, requests(1))
    call MPI_Isend(a(1:5:2, 2:5, 1:4:3), count, datatype, right, 0, world, requests(2))
    call MPI_Waitall(2, requests, statuses)
    call MPI_Get_count(statuses(1), datatype, received)
    call expect(what // ': count', received, count)
    from = sent(left)
    call verify(what, positions, from(positions))
  end subroutine

  subroutine messages()
    type(MPI_Datatype) :: t
    integer :: n, from(24), packed(12), position
    do n = 0, 24
      call exchange('any count', n, MPI_INTEGER, upto(n))
    end do
    call exchange('bytes', 20, MPI_BYTE, upto(5))
    call exchange('values that span a gap', 5, MPI_INTEGER8, upto(10))
    call MPI_Type_vector(2, 2, 5, MPI_INTEGER, t)
    call MPI_Type_commit(t)
    call exchange('a vector', 3, t, [1, 2, 6, 7, 8, 9, 13, 14, 15, 16, 20, 21])
    call MPI_Type_free(t)
    call MPI_Type_create_struct(2, [3, 1], [40_8, 4_8], [MPI_REAL, MPI_INTEGER], t)
    call MPI_Type_commit(t)
    call exchange('a struct', 1, t, [11, 12, 13, 2])
    call MPI_Type_free(t)

    from = sent(left)
    call MPI_Recv_init(b(6:1:-3, 1:5:2, :), 7_MPI_COUNT_KIND, MPI_INTEGER, left, 0, world, requests(1))
    call MPI_Send_init(a(1:5:2, 2:5, 1:4:3), 7, MPI_INTEGER, right, 0, world, requests(2))
    do n = 1, 2
      a = a + n
      call MPI_Startall(2, requests)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
      a = a - n
      call verify('persistent', upto(7), from(:7) + n)
    end do
    call free_both()

    call MPI_Precv_init(b(6:1:-3, 1:5:2, :), 4, 6_MPI_COUNT_KIND, MPI_INTEGER, left, 0, world, MPI_INFO_NULL, requests(1))
    call MPI_Psend_init(a(1:5:2, 2:5, 1:4:3), 2, 12_MPI_COUNT_KIND, MPI_INTEGER, right, 0, world, MPI_INFO_NULL, requests(2))
    call MPI_Startall(2, requests)
    call MPI_Pready_list(2, [1, 0], requests(2))
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE)
    call verify('partitioned', upto(24), from)
    call free_both()

    from = sent(me)
    position = 0
    call MPI_Pack(a(1:5:2, 2:5, 1:4:3), 5, MPI_INTEGER, packed(::2), 24, position, world)
    call expect('packed', packed(1:9:2), from(:5))
    position = 0
    call MPI_Unpack(packed(::2), 24, position, b(6:1:-3, 1:5:2, :), 5, MPI_INTEGER, world)
    call verify('unpacked', upto(5), from(:5))
  end subroutine

  subroutine free_both()
    call MPI_Request_free(requests(1))
    call MPI_Request_free(requests(2))
  end subroutine

  subroutine collectives()
    integer :: total(24), from(24), i, n, counts(np), displs(np), positions(2 * np), values(2 * np)
    type(MPI_Datatype) :: types(np)
    type(MPI_Comm) :: ring
    logical :: done
    total = np * sent(0) + 500 * np * (np - 1)
    call MPI_Allreduce(a(1:5:2, 2:5, 1:4:3), b(6:1:-3, 1:5:2, :), 11, MPI_INTEGER, MPI_SUM, world)
    call verify('MPI_Allreduce', upto(11), total(:11))

    call MPI_Iallreduce(a(1:5:2, 2:5, 1:4:3), b(6:1:-3, 1:5:2, :), 11, MPI_INTEGER, MPI_SUM, world, requests(1))
    done = .false.
    do while (.not. done)
      call MPI_Request_get_status(requests(1), done, MPI_STATUS_IGNORE)
    end do
    call verify('MPI_Iallreduce', upto(11), total(:11))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call verify('the result is stored once', upto(0), upto(0))

    call MPI_Allreduce_init(a(1:5:2, 2:5, 1:4:3), b(6:1:-3, 1:5:2, :), 24, MPI_INTEGER, MPI_SUM, world, MPI_INFO_NULL, requests(1))
    do n = 1, 2
      a = a + n
      call MPI_Start(requests(1))
      call MPI_Waitany(1, requests, i, MPI_STATUS_IGNORE)
      a = a - n
      call verify('MPI_Allreduce_init', upto(24), total + n * np)
    end do
    call MPI_Request_free(requests(1))
    call verify('freeing stores nothing', upto(0), upto(0))

    call MPI_Reduce(a(1:5:2, 2:5, 1:4:3), b(6:1:-3, 1:5:2, :), 9, MPI_INTEGER, MPI_SUM, 0, world)
    n = merge(9, 0, me == 0)
    call verify('MPI_Reduce', upto(n), total(:n))

    counts = upto(np)
    call MPI_Reduce_scatter(a(1:5:2, 2:5, 1:4:3), b(6:1:-3, 1:5:2, :), counts, MPI_INTEGER, MPI_SUM, world)
    call verify('MPI_Reduce_scatter', upto(me + 1), total(sum(counts(:me)) + upto(me + 1)))
    b(6:1:-3, 1:5:2, :) = reshape(sent(me), [2, 3, 4])
    call MPI_Reduce_scatter_block(MPI_IN_PLACE, b(6:1:-3, 1:5:2, :), 2, MPI_INTEGER, MPI_SUM, world)
    call expect('in place', b(6:1:-3, 1, 1), total(2 * me + [1, 2]))
    call reset()

    from = sent(0)
    if (me == 0) call MPI_Ibcast(a(1:5:2, 2:5, 1:4:3), 13, MPI_INTEGER, 0, world, requests(1))
    if (me /= 0) call MPI_Ibcast(b(6:1:-3, 1:5:2, :), 13, MPI_INTEGER, 0, world, requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    n = merge(0, 13, me == 0)
    call verify('MPI_Ibcast', upto(n), from(:n))
    call MPI_Scatter(a(1:5:2, 2:5, 1:4:3), 5, MPI_INTEGER, b(6:1:-3, 1:5:2, :), 5, MPI_INTEGER, 0, world)
    call verify('MPI_Scatter', upto(5), from(5 * me + upto(5)))

    ! Blocks of two, with room between them and the last rank's first.
    counts = 2
    displs = 5 * (np - upto(np)) + 3
    positions = [(displs(i) + [1, 2], i = 1, np)]
    values = [(from(:2) + 1000 * i, i = 0, np - 1)]
    call MPI_Igatherv(a(1:5:2, 2:5, 1:4:3), 2, MPI_INTEGER, b(6:1:-3, 1:5:2, :), counts, displs, MPI_INTEGER, 0, world, requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    n = merge(2 * np, 0, me == 0)
    call verify('MPI_Igatherv', positions(:n), values(:n))
    call MPI_Allgatherv(a(1:5:2, 2:5, 1:4:3), 2_8, MPI_INTEGER, b(6:1:-3, 1:5:2, :), &
                        int(counts, 8), int(displs, 8), MPI_INTEGER, world)
    call verify('the large MPI_Allgatherv', positions, values)
    call MPI_Allgather(a(1:5:2, 2:5, 1:4:3), 2, MPI_INTEGER, b(6:1:-3, 1:5:2, :), 2, MPI_INTEGER, world)
    call verify('MPI_Allgather', upto(2 * np), values)
    types = MPI_INTEGER
    call MPI_Ialltoallw(a(1:5:2, 2:5, 1:4:3), counts, 4 * displs, types, b(6:1:-3, 1:5:2, :), counts, 4 * displs, types, &
                        world, requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call verify('MPI_Ialltoallw', positions, [(from(displs(me + 1) + [1, 2]) + 1000 * i, i = 0, np - 1)])

    call MPI_Dist_graph_create_adjacent(world, 1, [left], MPI_UNWEIGHTED, 1, [right], MPI_UNWEIGHTED, MPI_INFO_NULL, .false., ring)
    call MPI_Neighbor_alltoallv(a(1:5:2, 2:5, 1:4:3), [4], [7], MPI_INTEGER, b(6:1:-3, 1:5:2, :), [4], [20], MPI_INTEGER, ring)
    call verify('MPI_Neighbor_alltoallv', 20 + upto(4), from(8:11) + 1000 * left)
    call MPI_Comm_free(ring)
  end subroutine

  subroutine windows()
    integer, asynchronous :: memory(24)
    integer :: from(24), code
    type(MPI_Win) :: win
    from = sent(me)
    memory = 0
    call MPI_Win_create(memory, 96_8, 4, MPI_INFO_NULL, world, win)
    call MPI_Win_fence(0, win)
    call MPI_Put(a(1:5:2, 2:5, 1:4:3), 17, MPI_INTEGER, right, 0_8, 17, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    call MPI_Get_accumulate(a(1:5:2, 2:5, 1:4:3), 17, MPI_INTEGER, b(6:1:-3, 1:5:2, :), 17, MPI_INTEGER, &
                            right, 0_8, 17, MPI_INTEGER, MPI_SUM, win)
    call MPI_Win_fence(0, win)
    call verify('MPI_Put and MPI_Get_accumulate', upto(17), from(:17))
    call MPI_Get(b(6:1:-3, 1:5:2, :), 17, MPI_INTEGER, right, 0_8, 17, MPI_INTEGER, win)
    call MPI_Win_fence(0, win)
    call verify('MPI_Get', upto(17), 2 * from(:17))
    call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN)
    call MPI_Accumulate(a(1:5:2, 1, 1), 1, MPI_INTEGER8, right, 0_8, 1, MPI_INTEGER8, MPI_SUM, win, code)
    call refused('a sum of values that span a gap', code)
    call MPI_Win_free(win)
  end subroutine

  subroutine files()
    type(MPI_File) :: fh
    character(40) :: name
    integer :: from(24), code
    from = sent(me)
    write (name, '(a, i0)') '/tmp/gompi-sections-', getpid()
    call MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE + MPI_MODE_RDWR + MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, fh)
    call MPI_File_set_view(fh, 0_8, MPI_BYTE, MPI_BYTE, 'external32', MPI_INFO_NULL)
    call MPI_File_iwrite_at(fh, 0_8, a(1:5:2, 2:5, 1:4:3), 19, MPI_INTEGER, requests(1), code)
    call expect('MPI_File_iwrite_at', code, MPI_SUCCESS)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call MPI_File_read_at_all_begin(fh, 0_8, b(6:1:-3, 1:5:2, :), 19, MPI_INTEGER)
    call MPI_File_read_at_all_end(fh, b(6:1:-3, 1:5:2, :), MPI_STATUS_IGNORE)
    call verify('a split read', upto(19), from(:19))
    ! external32 swaps the halves of each value on a little-endian machine.
    call MPI_File_read_at(fh, 0_8, b(6:1:-3, 1:5:2, :), 2, MPI_INTEGER8, MPI_STATUS_IGNORE)
    call verify('a read of values that span a gap', upto(4), from([2, 1, 4, 3]))
    call MPI_File_iread_at(fh, 0_8, b(6:1:-3, 1:5:2, :), 2, MPI_INTEGER8, requests(1), code)
    call refused('the same, nonblocking', code)
    call MPI_File_close(fh)
  end subroutine

  subroutine refused(what, code)
    character(*), intent(in) :: what
    integer, intent(in) :: code
    integer :: class
    call MPI_Error_class(code, class)
    call expect(what, class, MPI_ERR_BUFFER)
  end subroutine

  subroutine mistakes()
    type(MPI_Comm) :: comm
    type(MPI_Win) :: win
    integer :: code, class
    call MPI_Comm_dup(MPI_COMM_SELF, comm)
    call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
    call MPI_Send(a(1:5:2, 1, 1), 4, MPI_INTEGER, 0, 0, comm, code)
    call refused('a count beyond the section', code)
    call MPI_Gatherv(a(1:5:2, 1, 1), 2, MPI_INTEGER, b(1:5:2, 1, 1), [2], [2], MPI_INTEGER, 0, comm, code)
    call refused('a displacement beyond the section', code)
    call MPI_Win_create(a(1:5:2, 1, 1), 12_8, 4, MPI_INFO_NULL, comm, win, code)
    call refused('a window with gaps', code)
    call MPI_Psend_init(a(1:3:2, 2:5, 1), 8, 1_8, MPI_INTEGER, 0, 0, comm, MPI_INFO_NULL, requests(1), code)
    call refused('unlike partitions', code)
    call MPI_Allreduce(a(1:5:2, 1, 1), b(1:5:2, 1, 1), 3, MPI_DATATYPE_NULL, MPI_SUM, comm, code)
    call MPI_Error_class(code, class)
    call expect('a bad datatype', class, MPI_ERR_TYPE)
    call verify('failed calls', upto(0), upto(0))
    call MPI_Comm_free(comm)
  end subroutine

  ! Parts of elements, whose stride need not be a multiple of their length.
  subroutine components()
    type particle
      character(3) :: name
      character(2) :: state
    end type
    type(particle), target, asynchronous :: particles(3)
    character(3), pointer :: names(:)
    character(9), asynchronous :: text
    complex, asynchronous :: z(2)
    particles = [particle('abc', '12'), particle('def', '34'), particle('ghi', '56')]
    names => particles%name
    call MPI_Isend(names, 9, MPI_CHARACTER, 0, 0, MPI_COMM_SELF, requests(1))
    call MPI_Recv(text, 9, MPI_CHARACTER, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call expect('a pointer to components', text, 'abcdefghi')
    call MPI_Irecv(particles(3:1:-1)%state, 6, MPI_CHARACTER, 0, 0, MPI_COMM_SELF, requests(1))
    call MPI_Send('uvwxyz', 6, MPI_CHARACTER, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call expect('components', transfer(particles, repeat(' ', 15)), 'abcyzdefwxghiuv')
    z = [(1, 2), (3, 4)]
    call MPI_Iallreduce(MPI_IN_PLACE, z%im, 2, MPI_REAL, MPI_SUM, world, requests(1))
    call MPI_Wait(requests(1), MPI_STATUS_IGNORE)
    call expect('imaginary parts', nint([real(z), aimag(z)]), [1, 3, 2 * np, 4 * np])
  end subroutine

  ! The optimizer must not keep a local variable's old value across the wait.
  subroutine local_buffer()
    integer, asynchronous :: value
    integer :: before
    type(MPI_Request) :: request
    value = 1
    call MPI_Irecv(value, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
    before = value
    call MPI_Send(2, 1, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call expect('ASYNCHRONOUS protects', 10 * before + value, 12)
  end subroutine
end module

program f08_sections
  use check, only: start, finish
  use sections
  implicit none
  call start()
  call reset()
  if (command_argument_count() > 0) call MPI_Isend(a(1:5:2, 1, 1), 4, MPI_INTEGER, me, 0, world, requests(1))
  call expect('the promises', MPI_SUBARRAYS_SUPPORTED .and. MPI_ASYNC_PROTECTS_NONBLOCKING, .true.)
  call messages()
  call collectives()
  call windows()
  call files()
  call mistakes()
  call components()
  call local_buffer()
  call finish()
end program
