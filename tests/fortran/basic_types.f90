! ranks: 1 3
! Reductions over Fortran's own types. Each value goes through one routine as
! bytes, since gfortran wants the same type in every call of a file.
include 'check.inc'
program basic_types
  use check
  implicit none
  include 'mpif.h'
  character :: bytes(32)
  integer :: total, datatype, size

  call start()
  total = np*(np + 1)/2
  call reduce(transfer(real(me + 1), bytes), MPI_REAL, MPI_SUM)
  call expect('real', nint(transfer(bytes, 0.0)), total)
  call reduce(transfer(me + 1.25d0, bytes), MPI_DOUBLE_PRECISION, MPI_MAX)
  call expect('double precision', nint(4*transfer(bytes, 0d0)), 4*np + 1)
  call reduce(transfer(cmplx(me + 1, -1), bytes), MPI_COMPLEX, MPI_SUM)
  call expect('complex', nint(transfer(bytes, 0.0, 2)), [total, -np])
  call reduce(transfer((0d0, 2d0), bytes), MPI_DOUBLE_COMPLEX, MPI_PROD)
  call expect('double complex', nint(transfer(bytes, 0d0, 2)), nint(transfer((0d0, 2d0)**np, 0d0, 2)))
  call reduce(transfer(2_8**40, bytes), MPI_INTEGER8, MPI_SUM)
  call expect('integer*8', transfer(bytes, 0_8), np*2_8**40)
  call reduce(transfer([me == 0, .false.], bytes), MPI_LOGICAL, MPI_LOR)
  call expect('lor', transfer(bytes, .true.), .true.)
  call reduce(transfer(me > 0, bytes), MPI_LOGICAL, MPI_LAND)
  call expect('land', transfer(bytes, .true.), .false.)
  call reduce(transfer([dble(me), dble(10 + me)], bytes), MPI_2DOUBLE_PRECISION, MPI_MAXLOC)
  call expect('maxloc', nint(transfer(bytes, 0d0, 2)), [np - 1, 9 + np])

  call MPI_TYPE_MATCH_SIZE(MPI_TYPECLASS_REAL, 8, datatype, ierr)
  call MPI_TYPE_SIZE(datatype, size, ierr)
  call expect('matched size', size, 8)
  call reduce(transfer(me + 1d0, bytes), datatype, MPI_SUM)
  call expect('matched type', nint(transfer(bytes, 0d0)), total)

  call MPI_TYPE_CREATE_F90_REAL(15, 300, datatype, ierr)
  call reduce(transfer(real(me + 1, selected_real_kind(15, 300)), bytes), datatype, MPI_SUM)
  call expect('selected real', nint(transfer(bytes, 0d0)), total)
  call MPI_TYPE_CREATE_F90_COMPLEX(6, MPI_UNDEFINED, datatype, ierr)
  call reduce(transfer(cmplx(1, me + 1, selected_real_kind(6)), bytes), datatype, MPI_SUM)
  call expect('selected complex', nint(transfer(bytes, 0.0, 2)), [np, total])
  call MPI_TYPE_CREATE_F90_INTEGER(15, datatype, ierr)
  call reduce(transfer(int(2_8**40 + me, selected_int_kind(15)), bytes), datatype, MPI_MAX)
  call expect('selected integer', transfer(bytes, 0_8), 2_8**40 + np - 1)
  call finish()

contains

  subroutine reduce(mine, datatype, op)
    character, intent(in) :: mine(:)
    integer, intent(in) :: datatype, op
    complex(8) :: aligned(2)
    bytes = ' '
    bytes(1:ubound(mine, 1)) = mine
    aligned = transfer(bytes, aligned)
    call MPI_ALLREDUCE(MPI_IN_PLACE, aligned, 1, datatype, op, MPI_COMM_WORLD, ierr)
    bytes = transfer(aligned, bytes)
  end subroutine

end program
