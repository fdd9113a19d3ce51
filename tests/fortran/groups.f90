! ranks: 4
include 'check.inc'
program groups
  use check
  implicit none
  include 'mpif.h'
  integer :: all, a, b, g, rank, result

  call start()
  call MPI_COMM_GROUP(MPI_COMM_WORLD, all, ierr)
  call MPI_GROUP_RANK(all, rank, ierr)
  call expect('rank', rank, me)
  call MPI_GROUP_INCL(all, 3, [3, 0, 1], a, ierr)
  call MPI_GROUP_EXCL(all, 1, [0], b, ierr)
  call MPI_GROUP_UNION(a, b, g, ierr)
  call MPI_GROUP_COMPARE(g, all, result, ierr)
  call expect('compare', result, MPI_SIMILAR)
  call expect_members('union', g, [3, 0, 1, 2])
  call MPI_GROUP_INTERSECTION(a, b, g, ierr)
  call expect_members('intersection', g, [3, 1])
  call MPI_GROUP_DIFFERENCE(a, b, g, ierr)
  call expect_members('difference', g, [0])
  call expect_members('incl', a, [3, 0, 1])
  call expect_members('excl', b, [1, 2, 3])
  call MPI_GROUP_RANGE_INCL(all, 2, reshape([3, 1, -2, 0, 0, 1], [3, 2]), g, ierr)
  call expect_members('range_incl', g, [3, 1, 0])
  call MPI_GROUP_RANGE_EXCL(all, 1, reshape([0, 3, 3], [3, 1]), g, ierr)
  call expect_members('range_excl', g, [1, 2])
  call MPI_GROUP_FREE(all, ierr)
  call finish()

contains

  ! Also frees the group.
  subroutine expect_members(what, group, want)
    character(*), intent(in) :: what
    integer, intent(inout) :: group
    integer, intent(in) :: want(:)
    integer :: members(4), n
    call MPI_GROUP_SIZE(group, n, ierr)
    call MPI_GROUP_TRANSLATE_RANKS(group, n, [0, 1, 2, 3], all, members, ierr)
    call expect(what, members(1:n), want)
    call MPI_GROUP_FREE(group, ierr)
    call expect('freed', group, MPI_GROUP_NULL)
  end subroutine

end program
