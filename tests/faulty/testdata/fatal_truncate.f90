! A message is longer than its receive, in optimized code that uses mpi_f08.
! flags: -O2
! want: rank 1; fatal error in MPI_Recv; MPI_ERR_TRUNCATE
! want: rank 1:   in MPI_Recv
! want: rank 1; at {receive} in solver
! never: in main
program solver
  use mpi_f08
  implicit none
  integer :: rank, cells(4)
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  cells = rank
  if (rank == 0) then
    call MPI_Send(cells, 4, MPI_INTEGER, 1, 0, MPI_COMM_WORLD)
  else
    call MPI_Recv(cells, 2, MPI_INTEGER, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! {receive}
  end if
  call MPI_Finalize()
end program
