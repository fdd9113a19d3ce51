! Integers are received as reals.
! mpiexec: --check
! code: 1
! want: types differ; 3 x MPI_INTEGER; {send}; 3 x MPI_REAL; {receive}
program faulty
  use mpi
  implicit none
  integer :: rank, ierror
  integer :: counts(3) = 0
  real :: values(3)
  call MPI_Init(ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  if (rank == 0) then
    call MPI_Send(counts, 3, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, ierror) ! {send}
  else
    call MPI_Recv(values, 3, MPI_REAL, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror) ! {receive}
  end if
  call MPI_Finalize(ierror)
end program
