! Errors that end the job, and what they must say.
! ranks: 2
! peers: no
! passes: no
! fails: abort 23: MPI_Abort
! fails: rank: MPI_Send; dest; 77; rank 1
! fails: extent: MPI_Type_extent; extent; 8589934592; INTEGER
! fails: unsupported: MPIX_Threadcomm_start; MPI_ERR_UNSUPPORTED_OPERATION
include 'check.inc'
program fatal
  use check
  implicit none
  include 'mpif.h'
  character(20) :: mistake
  integer :: vast, extent

  call start()
  call get_command_argument(1, mistake)
  if (me == 1) then
    select case (mistake)
    case ('abort')
      call MPI_ABORT(MPI_COMM_WORLD, 23, ierr)
    case ('rank')
      call MPI_SEND(me, 1, MPI_INTEGER, 77, 0, MPI_COMM_WORLD, ierr)
    case ('extent')
      call MPI_TYPE_CONTIGUOUS(2**30, MPI_DOUBLE_PRECISION, vast, ierr)
      call MPI_TYPE_EXTENT(vast, extent, ierr)
    case ('unsupported')
      call MPIX_THREADCOMM_START(MPI_COMM_WORLD, ierr)
    end select
  end if
  call MPI_BARRIER(MPI_COMM_WORLD, ierr)
  call finish()
end program
