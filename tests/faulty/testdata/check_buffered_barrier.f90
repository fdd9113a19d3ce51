! A send is waited for before a barrier, and received after it.
! mpiexec: --check
! code: 1
! env: GOMPI_CHECK_WAIT=1m
! want: send needs buffering; rank 0; {send}; rank 1, is in MPI_Barrier; {barrier}
! never: deadlock
program faulty
  use mpi_f08
  implicit none
  integer :: rank
  integer, asynchronous :: value = 0
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 0) then
    call MPI_Isend(value, 1, MPI_INTEGER, 1, 0, MPI_COMM_WORLD, request) ! {send}
    call MPI_Wait(request, MPI_STATUS_IGNORE)
  end if
  call MPI_Barrier(MPI_COMM_WORLD) ! {barrier}
  if (rank == 1) call MPI_Recv(value, 1, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program
