! One message, for --profile and --trace.
program timeline
  use mpi_f08
  implicit none
  integer :: rank, values(3)
  values = 1
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 0) call MPI_Send(values, 3, MPI_INTEGER, 1, 4, MPI_COMM_WORLD)
  if (rank == 1) call MPI_Recv(values, 3, MPI_INTEGER, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  call MPI_Finalize()
end program
