! Uses what MPICH's mpi module keeps in its Fortran library: MPI_SIZEOF, operators and tables of types.
program total
  use mpi
  implicit none
  integer :: sum, ierr, sizes(9)
  integer(1) :: i1(2) = 0
  integer(2) :: i2 = 0
  integer(8) :: i8 = 0
  type(MPI_Comm) :: world, self
  class(*), allocatable :: box, copy, other
  call MPI_Init(ierr)

  call MPI_Sizeof(i1, sizes(1), ierr)
  call MPI_Sizeof(i2, sizes(2), ierr)
  call MPI_Sizeof(0, sizes(3), ierr)
  call MPI_Sizeof(i8, sizes(4), ierr)
  call MPI_Sizeof([0.0], sizes(5), ierr)
  call MPI_Sizeof(0d0, sizes(6), ierr)
  call MPI_Sizeof((0.0, 0.0), sizes(7), ierr)
  call MPI_Sizeof(.true., sizes(8), ierr)
  call MPI_Sizeof('a', sizes(9), ierr)
  if (any(sizes /= [1, 2, 4, 8, 4, 8, 8, 4, 1])) error stop 'MPI_Sizeof'

  world%MPI_VAL = MPI_COMM_WORLD
  self%MPI_VAL = MPI_COMM_SELF
  if (world == self .or. world /= world .or. .not. (world == world .and. world /= self)) error stop 'operators'
  allocate (box, source=world)
  allocate (copy, source=box)
  allocate (other, source=MPI_Group(0))
  if (.not. same_type_as(copy, box) .or. same_type_as(copy, other) .or. storage_size(copy) /= 32) error stop 'types'

  call MPI_Comm_rank(transfer(copy, 0), sum, ierr)
  sum = sum + 1
  call MPI_Allreduce(MPI_IN_PLACE, sum, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierr)
  print '(a,i0)', 'sum ', sum
  call MPI_Finalize(ierr)
end program
