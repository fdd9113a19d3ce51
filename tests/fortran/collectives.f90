! ranks: 1 2 3 4
! Buffers are passed by their first element, so that gfortran accepts the scalar MPI_IN_PLACE for them too.
include 'check.inc'
program collectives
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD, int = MPI_INTEGER
  integer, allocatable :: ranks(:), ones(:), backwards(:), sent(:), got(:)
  integer :: i, root

  call start()
  allocate (ranks(np), ones(np), backwards(np), sent(np), got(np))
  ranks = [(i, i=0, np - 1)]
  ones = 1
  backwards = np - 1 - ranks
  root = np - 1
  call moving()
  call reducing()
  call in_place()
  call user_operation()
  call expect('MPI_IN_PLACE is never written', MPI_IN_PLACE, 0)
  call finish()

contains

  subroutine moving()
    sent = 100*me + ranks
    got = sent
    ierr = -1
    call MPI_BARRIER(world, ierr)
    call expect('barrier', ierr, MPI_SUCCESS)
    call MPI_BCAST(got(1), np, int, root, world, ierr)
    call expect('bcast', got, 100*root + ranks)
    call MPI_GATHER(sent(1), 1, int, got(1), 1, int, root, world, ierr)
    if (me == root) call expect('gather', got, 100*ranks)
    call MPI_GATHERV(sent(1), 1, int, got(1), ones, backwards, int, root, world, ierr)
    if (me == root) call expect('gatherv', got, 100*backwards)
    call MPI_SCATTER(sent(1), 1, int, got(1), 1, int, root, world, ierr)
    call expect('scatter', got(1), 100*root + me)
    call MPI_SCATTERV(sent(1), ones, backwards, int, got(1), 1, int, root, world, ierr)
    call expect('scatterv', got(1), 100*root + np - 1 - me)
    call MPI_ALLGATHER(sent(1), 1, int, got(1), 1, int, world, ierr)
    call expect('allgather', got, 100*ranks)
    call MPI_ALLGATHERV(sent(1), 1, int, got(1), ones, backwards, int, world, ierr)
    call expect('allgatherv', got, 100*backwards)
    call MPI_ALLTOALL(sent(1), 1, int, got(1), 1, int, world, ierr)
    call expect('alltoall', got, 100*ranks + me)
    call MPI_ALLTOALLV(sent(1), ones, ranks, int, got(1), ones, backwards, int, world, ierr)
    call expect('alltoallv', got, 100*backwards + me)
    call MPI_ALLTOALLW(sent(1), ones, 4*backwards, ones*int, got(1), ones, 4*ranks, ones*int, world, ierr)
    call expect('alltoallw', got, 100*ranks + np - 1 - me)
  end subroutine

  subroutine reducing()
    integer :: pair(2), best(2)
    sent = 100*me + ranks
    call MPI_REDUCE(sent(1), got(1), np, int, MPI_SUM, root, world, ierr)
    if (me == root) call expect('reduce', got, 100*sum(ranks) + np*ranks)
    call MPI_ALLREDUCE(sent(1), got(1), np, int, MPI_MAX, world, ierr)
    call expect('allreduce', got, 100*(np - 1) + ranks)
    call MPI_REDUCE_SCATTER(sent(1), got(1), ones, int, MPI_SUM, world, ierr)
    call expect('reduce_scatter', got(1), 100*sum(ranks) + np*me)
    call MPI_REDUCE_SCATTER_BLOCK(sent(1), got(1), 1, int, MPI_MIN, world, ierr)
    call expect('reduce_scatter_block', got(1), me)
    call MPI_SCAN(sent(1), got(1), 1, int, MPI_SUM, world, ierr)
    call expect('scan', got(1), 100*sum(ranks(1:me + 1)))
    call MPI_EXSCAN(sent(1), got(1), 1, int, MPI_SUM, world, ierr)
    if (me > 0) call expect('exscan', got(1), 100*sum(ranks(1:me)))
    got = 5
    call MPI_REDUCE_LOCAL(sent(1), got(1), np, int, MPI_PROD, ierr)
    call expect('reduce_local', got, 5*sent)
    pair = [-me, me]
    call MPI_ALLREDUCE(pair(1), best(1), 1, MPI_2INTEGER, MPI_MINLOC, world, ierr)
    call expect('minloc', best, [1 - np, np - 1])
  end subroutine

  subroutine in_place()
    got = me + ranks
    call MPI_ALLREDUCE(MPI_IN_PLACE, got(1), np, int, MPI_SUM, world, ierr)
    call expect('allreduce in place', got, sum(ranks) + np*ranks)
    got = me
    call MPI_ALLGATHER(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got(1), 1, int, world, ierr)
    call expect('allgather in place', got, ranks)
    got = 100*me + ranks
    call MPI_ALLTOALL(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, got(1), 1, int, world, ierr)
    call expect('alltoall in place', got, 100*ranks + me)
    sent = 7 + ranks
    if (me == root) then
      call MPI_SCATTER(sent(1), 1, int, MPI_IN_PLACE, 1, int, root, world, ierr)
    else
      call MPI_SCATTER(sent(1), 1, int, got(1), 1, int, root, world, ierr)
      call expect('scatter in place', got(1), 7 + me)
    end if
  end subroutine

  subroutine user_operation()
    external append_digits
    integer :: op, digits(2), want
    logical :: commutes
    call MPI_OP_CREATE(append_digits, .false., op, ierr)
    call MPI_OP_COMMUTATIVE(op, commutes, ierr)
    call expect('commutes', commutes, .false.)
    call MPI_OP_COMMUTATIVE(MPI_SUM, commutes, ierr)
    call expect('sum commutes', commutes, .true.)
    digits = me + 1
    call MPI_ALLREDUCE(MPI_IN_PLACE, digits(1), 2, int, op, world, ierr)
    want = sum((ranks + 1)*10**backwards)
    call expect('operands in rank order', digits, [want, want])
    call MPI_OP_FREE(op, ierr)
    call expect('freed', op, MPI_OP_NULL)
  end subroutine

end program

! Associative but not commutative: 12 and 34 give 1234.
subroutine append_digits(in, inout, count, datatype)
  use check
  implicit none
  include 'mpif.h'
  integer :: count, datatype, in(count), inout(count), i, scale
  call expect('datatype given to the operation', datatype, MPI_INTEGER)
  do i = 1, count
    scale = 10
    do while (scale <= inout(i))
      scale = 10*scale
    end do
    inout(i) = in(i)*scale + inout(i)
  end do
end subroutine
