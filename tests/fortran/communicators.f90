! ranks: 4
include 'check.inc'
program communicators
  use check
  implicit none
  include 'mpif.h'
  integer, parameter :: world = MPI_COMM_WORLD
  integer :: comm, half, inter, all, group, result, n, remote(2)
  logical :: flag

  call start()
  call MPI_COMM_DUP(world, comm, ierr)
  call MPI_COMM_COMPARE(world, comm, result, ierr)
  call expect('compare', result, MPI_CONGRUENT)
  call MPI_COMM_TEST_INTER(comm, flag, ierr)
  call expect('not inter', flag, .false.)
  call expect_members('dup', [0, 1, 2, 3])

  call MPI_COMM_GROUP(world, all, ierr)
  call MPI_GROUP_INCL(all, 2, [2, 1], group, ierr)
  call MPI_COMM_CREATE(world, group, comm, ierr)
  if (me == 1 .or. me == 2) then
    call expect_members('create', [2, 1])
    call MPI_COMM_CREATE_GROUP(world, group, 5, comm, ierr)
    call expect_members('create_group', [2, 1])
  else
    call expect('outside the group', comm, MPI_COMM_NULL)
  end if
  call MPI_GROUP_FREE(group, ierr)

  call MPI_COMM_SPLIT(world, mod(me, 2), -me, comm, ierr)
  call expect_members('split', mod(me, 2) + [2, 0])

  call MPI_COMM_SPLIT(world, me/2, 0, half, ierr)
  call MPI_INTERCOMM_CREATE(half, 0, world, 2 - 2*(me/2), 9, inter, ierr)
  call MPI_COMM_TEST_INTER(inter, flag, ierr)
  call expect('inter', flag, .true.)
  call MPI_COMM_REMOTE_SIZE(inter, n, ierr)
  call MPI_COMM_REMOTE_GROUP(inter, group, ierr)
  call MPI_GROUP_TRANSLATE_RANKS(group, 2, [0, 1], all, remote, ierr)
  call expect('remote group', [n, remote], [2, 2 - 2*(me/2) + [0, 1]])
  call MPI_INTERCOMM_MERGE(inter, me < 2, comm, ierr)
  call expect_members('merge', [2, 3, 0, 1])

  call MPI_GROUP_FREE(group, ierr)
  call MPI_GROUP_FREE(all, ierr)
  call MPI_COMM_FREE(inter, ierr)
  call MPI_COMM_FREE(half, ierr)
  call finish()

contains

  ! Checks the world ranks of comm's members by talking to them, and frees it.
  subroutine expect_members(what, want)
    character(*), intent(in) :: what
    integer, intent(in) :: want(:)
    integer :: members(4), rank, count
    call MPI_COMM_SIZE(comm, count, ierr)
    call MPI_COMM_RANK(comm, rank, ierr)
    call MPI_ALLGATHER(me, 1, MPI_INTEGER, members, 1, MPI_INTEGER, comm, ierr)
    call expect(what, [members(1:count), members(rank + 1)], [want, me])
    call MPI_COMM_FREE(comm, ierr)
    call expect('freed', comm, MPI_COMM_NULL)
  end subroutine

end program
