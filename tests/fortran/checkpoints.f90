! The checkpoint routines in all three interfaces, in a job that has no folder. tests/checkpoint has the jobs with one.
! peers: no
include 'check.inc'

subroutine never(state, ierror)
  use check
  implicit none
  integer(8) :: state
  integer :: ierror
  ierror = int(state)
  call fail('a callback ran')
end subroutine

subroutine with_mpif()
  use check
  implicit none
  include 'mpif.h'
  external :: never
  integer, save :: state(4)
  logical :: flag
  call MPI_COMM_SET_ERRHANDLER(MPI_COMM_WORLD, MPI_ERRORS_RETURN, ierr)
  call MPIX_CHECKPOINT_PROTECT('state', state, 16_MPI_COUNT_KIND, ierr)
  call expect('protect', ierr, MPI_SUCCESS)
  call MPIX_CHECKPOINT_PROTECT('  ', state, 16_MPI_COUNT_KIND, ierr)
  call expect_class('a blank name', ierr, MPI_ERR_ARG)
  call MPIX_CHECKPOINT_ADD_CALLBACKS(never, never, never, 0_MPI_ADDRESS_KIND, ierr)
  call expect('add_callbacks', ierr, MPI_SUCCESS)
  flag = .true.
  call MPIX_CHECKPOINT_RESTORE(flag, ierr)
  call expect('restored', flag, .false.)
  flag = .true.
  call MPIX_CHECKPOINT_IF_DUE(flag, ierr)
  call expect('taken', flag, .false.)
  call MPIX_CHECKPOINT(ierr)
  call expect_class('a checkpoint without a folder', ierr, MPI_ERR_OTHER)
end subroutine

subroutine with_module()
  use check
  use mpi
  implicit none
  integer, save, target :: grid(4, 4)
  call MPIX_Checkpoint_protect('columns', grid(:, 2:3), 32_MPI_COUNT_KIND, ierr)
  call expect('a contiguous section', ierr, MPI_SUCCESS)
  call MPIX_Checkpoint_protect('  ', grid, 64_MPI_COUNT_KIND, ierr)
  call expect_class('a blank name', ierr, MPI_ERR_ARG)
  call MPIX_Checkpoint_protect('row', grid(2, :), 16_MPI_COUNT_KIND, ierr)
  call expect_class('a section with gaps', ierr, MPI_ERR_BUFFER)
end subroutine

subroutine with_f08()
  use check
  use mpi_f08
  implicit none
  procedure(MPIX_Checkpoint_function) :: never
  integer, save, target :: grid(4, 4)
  complex, save, target :: z(4)
  logical :: flag
  call MPIX_Checkpoint_protect('grid', grid, 64_MPI_COUNT_KIND, ierr)
  call expect('a whole array', ierr, MPI_SUCCESS)
  call MPIX_Checkpoint_protect('row', grid(2, :), 16_MPI_COUNT_KIND, ierr)
  call expect_class('a section with gaps', ierr, MPI_ERR_BUFFER)
  call MPIX_Checkpoint_protect('every other', z(::2), 16_MPI_COUNT_KIND, ierr)
  call expect_class('a section with a stride', ierr, MPI_ERR_BUFFER)
  call MPIX_Checkpoint_add_callbacks(never, never, never, 0_MPI_ADDRESS_KIND)
  call MPIX_Checkpoint_restore(flag)
  call expect('restored', flag, .false.)
  call MPIX_Checkpoint_if_due(flag)
  call expect('taken', flag, .false.)
  call MPIX_Checkpoint(ierr)
  call expect_class('a checkpoint without a folder', ierr, MPI_ERR_OTHER)
end subroutine

program checkpoints
  use check
  implicit none
  call start()
  call with_mpif()
  call with_module()
  call with_f08()
  call finish()
end program
