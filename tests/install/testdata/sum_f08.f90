program total
  use mpi_f08
  implicit none
  integer :: rank, sum
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Reduce(rank + 1, sum, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD)
  if (rank == 0) print '(a,i0)', 'sum 1..n = ', sum
  call MPI_Finalize()
end program
