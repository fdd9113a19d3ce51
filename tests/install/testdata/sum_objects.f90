! Buffers that gfortran cannot pass to TYPE(*), DIMENSION(..).
module counters
  implicit none
  type counter
    integer :: value
  contains
    procedure :: show
  end type
contains
  subroutine show(self)
    class(counter) :: self
    print '(a,i0)', 'sum 1..n = ', self%value
  end subroutine
end module

program total
  use counters
  use mpi
  implicit none
  type(counter) :: sum
  complex :: z(2)
  integer :: rank, ierr
  call MPI_Init(ierr)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierr)
  z = cmplx(0, rank + 1)
  call MPI_Bcast(z%im, 2, MPI_REAL, 0, MPI_COMM_WORLD, ierr)
  call MPI_Reduce(rank + nint(z(2)%im), sum, 1, MPI_INTEGER, MPI_SUM, 0, MPI_COMM_WORLD, ierr)
  if (rank == 0) call sum%show()
  call MPI_Finalize(ierr)
end program
