! Only the root calls a reduction, through mpif.h.
! flags: -O2
! want: rank 0: MPI_Reduce at {reduce}; on MPI_COMM_WORLD
! want: hint: rank 1 is through with MPI
program lonely
  implicit none
  include 'mpif.h'
  integer :: rank, total, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) call MPI_Reduce(rank, total, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, error) ! {reduce}
  call MPI_Finalize(error)
end program
