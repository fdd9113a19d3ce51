! Saves through each of the three interfaces, and prints what its callbacks see.
module state
  implicit none
  integer, target, save :: old(3) = 0, middle(2, 3) = 0
  real(8), target, save :: new(4) = 0
contains
  subroutine on_checkpoint(extra, ierror)
    integer(8) :: extra
    integer :: ierror
    print '(a, i0)', 'checkpoint ', extra
    ierror = 0
  end subroutine

  subroutine on_continue(extra, ierror)
    integer(8) :: extra
    integer :: ierror
    print '(a, i0)', 'continue ', extra
    ierror = 0
  end subroutine

  subroutine on_restart(extra, ierror)
    integer(8) :: extra
    integer :: ierror
    print '(a, i0, 1x, i0)', 'restart ', extra, old(1)
    ierror = 0
  end subroutine

  subroutine with_mpif()
    include 'mpif.h'
    integer :: ierror
    call MPIX_CHECKPOINT_PROTECT('old  ', old, 12_MPI_COUNT_KIND, ierror)
    call MPIX_CHECKPOINT_ADD_CALLBACKS(on_checkpoint, on_continue, on_restart, 77_MPI_ADDRESS_KIND, ierror)
  end subroutine
end module

subroutine with_module()
  use state
  use mpi
  implicit none
  integer :: ierror
  call MPIX_Checkpoint_protect('middle', middle(:, 2:), 16_MPI_COUNT_KIND, ierror)
  call MPIX_Checkpoint_add_callbacks(on_checkpoint, on_continue, on_restart, 90_MPI_ADDRESS_KIND, ierror)
end subroutine

program callbacks
  use state
  use mpi_f08
  implicit none
  logical :: restored
  call MPI_Init()
  call MPIX_Checkpoint_protect('old', new, 8_MPI_COUNT_KIND) ! the next call moves it
  call with_mpif()
  call with_module()
  call MPIX_Checkpoint_protect('new', new, 32_MPI_COUNT_KIND)
  call MPIX_Checkpoint_add_callbacks(on_checkpoint, on_continue, on_restart, 2008_MPI_ADDRESS_KIND)
  call MPIX_Checkpoint_restore(restored)
  if (.not. restored) then
    old = [1, 2, 3]
    middle = 4
    new = 5
    call MPIX_Checkpoint()
  end if
  print '(a, *(1x, i0))', 'state', old, middle, nint(new)
  call MPI_Finalize()
end program
