program total
  use mpi
  implicit none
  integer :: sum, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, sum, ierr)
  sum = sum + 1
  call MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  print '(a,i0)', 'sum ', sum
  call MPI_Finalize(ierr)
end program
