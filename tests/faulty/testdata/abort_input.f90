! An internal procedure gives up, through mpif.h.
! code: 3
! want: rank 0: called MPI_Abort with code 3
! want: rank 0:   in MPI_Abort
! want: rank 0; at {abort} in read_input
! want: rank 0; at {call} in solver
program solver
  implicit none
  include 'mpif.h'
  integer :: rank, ierror
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  if (rank == 0) call read_input() ! {call}
  call MPI_Finalize(ierror)
contains
  subroutine read_input()
    call MPI_Abort(MPI_COMM_WORLD, 3, ierror) ! {abort}
  end subroutine
end program
