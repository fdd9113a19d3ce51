! Every rank of a ring receives first, through mpi_f08.
! ranks: 6
! want: ranks 0-5: MPI_Recv at {recv}; from rank-1 with tags 0 to 5 on MPI_COMM_WORLD
! want: cycle: rank 0 -> rank 5 -> rank 4 -> rank 3 -> rank 2 -> rank 1 -> rank 0
program ring
  use mpi_f08
  implicit none
  integer :: rank, word
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Recv(word, 1, MPI_INTEGER, mod(rank + 5, 6), rank, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! {recv}
  call MPI_Finalize()
end program
