! A row is written while a persistent send has it. Writing between its elements is allowed.
! mpiexec: --check
! code: 1
! want: send buffer changed; {start}; {wait}
! never: {harmless}
program faulty
  use mpi_f08
  implicit none
  integer :: rank
  real, asynchronous :: grid(4, 4) = 0
  type(MPI_Request) :: request
  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  if (rank == 0) then
    call MPI_Send_init(grid(2, :), 4, MPI_REAL, 1, 0, MPI_COMM_WORLD, request)
    call MPI_Start(request) ! {harmless}
    grid(1, 3) = 1
    call MPI_Wait(request, MPI_STATUS_IGNORE)
    call MPI_Start(request) ! {start}
    grid(2, 3) = 1
    call MPI_Wait(request, MPI_STATUS_IGNORE) ! {wait}
    call MPI_Request_free(request)
  else
    call MPI_Recv(grid, 4, MPI_REAL, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Recv(grid, 4, MPI_REAL, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end if
  call MPI_Finalize()
end program
