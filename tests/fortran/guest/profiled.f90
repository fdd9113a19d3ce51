! For two ranks. Each call in this text runs once and in order, which is what a profiler must see.
! Most are of the routines whose bindings convert strings, arrays, logicals or handles.
program profiled
  implicit none
  include 'mpif.h'
  integer :: rank, comm, info, file, length, index, ierr, got(2), requests(1), status(MPI_STATUS_SIZE)
  character(len=MPI_MAX_OBJECT_NAME) :: name

  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  call MPI_Cart_create(MPI_COMM_WORLD, 1, [2], [.true.], .false., comm, ierr)
  call MPI_Comm_set_name(comm, 'ring', ierr)
  call MPI_Comm_get_name(comm, name, length, ierr)
  call MPI_Irecv(got, 1, MPI_INTEGER, 1 - rank, 0, comm, requests(1), ierr)
  call MPI_Send(rank, 1, MPI_INTEGER, 1 - rank, 0, comm, ierr)
  call MPI_Waitany(1, requests, index, status, ierr)
  call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, ierr)
  call MPI_Alltoallw([rank, rank], [1, 1], [0, 4], [MPI_INTEGER, MPI_INTEGER], &
                     got, [1, 1], [0, 4], [MPI_INTEGER, MPI_INTEGER], comm, ierr)
  call MPI_Info_create(info, ierr)
  call MPI_Info_set(info, 'key', 'value', ierr)
  call MPI_File_open(comm, 'data', MPI_MODE_CREATE + MPI_MODE_WRONLY, info, file, ierr)
  call MPI_File_write_ordered(file, rank, 1, MPI_INTEGER, status, ierr)
  call MPI_File_close(file, ierr)
  call MPI_Info_free(info, ierr)
  call MPI_Comm_free(comm, ierr)
  call MPI_Finalize(ierr)
  if (name /= 'ring' .or. any(got /= [0, 1])) error stop 'wrong results'
end program
