! A module procedure follows a null pointer. gfortran's own handler is left out.
! flags: -fno-backtrace
! code: 139
! want: rank 1: crashed with SIGSEGV
! want: rank 1; at {store} in halo::exchange
! want: rank 1; at {call} in solver
! never: in main
module halo
  implicit none
  integer, pointer :: cell => null()
contains
  subroutine exchange(rank)
    integer, intent(in) :: rank
    if (rank == 1) cell = rank ! {store}
  end subroutine
end module

program solver
  use halo
  use mpi
  implicit none
  integer :: rank, ierror
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call exchange(rank) ! {call}
  call MPI_Finalize(ierror)
end program
