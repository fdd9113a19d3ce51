! A rank waits for either of two messages, and one comes from the wrong source, through the module mpi.
! ranks: 3
! want: rank 0: MPI_Waitany at {wait}; from rank 1 with tag 1; and from rank 1 with tag 2
! want: near miss: rank 2 sent tag 2 to rank 0, which waits for it from rank 1
program either
  use mpi
  implicit none
  integer :: rank, words(2), requests(2), which, error
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  if (rank == 0) then
    call MPI_Irecv(words(1), 1, MPI_INTEGER, 1, 1, MPI_COMM_WORLD, requests(1), error)
    call MPI_Irecv(words(2), 1, MPI_INTEGER, 1, 2, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitany(2, requests, which, MPI_STATUS_IGNORE, error) ! {wait}
  else if (rank == 2) then
    call MPI_Send(rank, 1, MPI_INTEGER, 0, 2, MPI_COMM_WORLD, error)
  end if
  call MPI_Finalize(error)
end program
