! One rank takes a minimum where the other takes a maximum.
! mpiexec: --check
! code: 1
! want: collectives differ in operation; MPI_MIN; {min}; MPI_MAX; {max}
program faulty
  use mpi_f08
  implicit none
  integer :: rank
  integer :: best
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 0) then
    call MPI_Reduce(rank, best, 1, MPI_INTEGER, MPI_MIN, 0, MPI_COMM_WORLD) ! {min}
  else
    call MPI_Reduce(rank, best, 1, MPI_INTEGER, MPI_MAX, 0, MPI_COMM_WORLD) ! {max}
  end if
  call MPI_Finalize()
end program
