program modern
  use mpi_f08
  implicit none
  call MPI_Init()
  print '(a)', 'started'
  call MPI_Finalize()
end program
