! The mpi module: the names of mpif.h, with explicit interfaces.
#if defined(__GFORTRAN__) && !defined(GOMPI_IMPLICIT_BUFFERS)
#define DESCRIPTORS
#endif

module mpi
  use mpi_f08_types
#ifdef DESCRIPTORS
  ! MPI_Send is MPI_Send_fts renamed. A generic name would refuse an element where an array is due, as in status(1, i).
  use gompi_choice, only:
  include 'mpi_choice_names.inc'
#endif
  implicit none

  include 'mpi_values.inc'

  ! Special arguments, which the library recognises by their address. The blocks are those of mpif.h.
  integer :: MPI_BOTTOM, MPI_IN_PLACE, MPI_STATUS_IGNORE(MPI_STATUS_SIZE)
  integer :: MPI_STATUSES_IGNORE(MPI_STATUS_SIZE, 1), MPI_ERRCODES_IGNORE(1)
  character :: MPI_ARGVS_NULL(1, 1), MPI_ARGV_NULL(1)
  integer :: MPI_UNWEIGHTED(1), MPI_WEIGHTS_EMPTY(1), MPI_BUFFER_AUTOMATIC(1)
  common /mpipriv1/ MPI_BOTTOM, MPI_IN_PLACE, MPI_STATUS_IGNORE
  common /mpipriv2/ MPI_STATUSES_IGNORE, MPI_ERRCODES_IGNORE
  common /mpiprivc/ MPI_ARGVS_NULL, MPI_ARGV_NULL
  common /mpifcmb5/ MPI_UNWEIGHTED
  common /mpifcmb9/ MPI_WEIGHTS_EMPTY
  common /mpifcmba/ MPI_BUFFER_AUTOMATIC
  external :: MPI_CONVERSION_FN_NULL

  include 'mpi_routines.inc'

#ifdef DESCRIPTORS
  logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .true., MPI_ASYNC_PROTECTS_NONBLOCKING = .true.
#else
  ! The library reads only gfortran's array descriptors, so other compilers pass buffers as under mpif.h.
  ! So does gfortran on request, for programs whose buffers it cannot pass to TYPE(*), DIMENSION(..).
  logical, parameter :: MPI_SUBARRAYS_SUPPORTED = .false., MPI_ASYNC_PROTECTS_NONBLOCKING = .false.
  include 'mpi_choice_external.inc'
#endif

  ! The descriptor gives the size of an element, so one routine serves every type, kind and rank.
  interface MPI_Sizeof
    subroutine MPI_Sizeof_fts(x, size, ierror) bind(C, name='mpi_sizeof_fts_')
      use, intrinsic :: iso_c_binding, only: c_int
      type(*), intent(in) :: x(..)
      integer(c_int) :: size, ierror
    end subroutine
  end interface

  interface PMPI_Sizeof
    subroutine PMPI_Sizeof_fts(x, size, ierror) bind(C, name='pmpi_sizeof_fts_')
      use, intrinsic :: iso_c_binding, only: c_int
      type(*), intent(in) :: x(..)
      integer(c_int) :: size, ierror
    end subroutine
  end interface
end module
