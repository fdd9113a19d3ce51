! The ULFM calls through mpif.h and both modules.
! ranks: 3
! peers: no
include 'check.inc'

subroutine through_header()
  use check
  implicit none
  include 'mpif.h'
  integer :: comm, shrunk, group, flag, code, class
  call MPI_COMM_DUP(MPI_COMM_WORLD, comm, ierr)
  call MPI_COMM_SET_ERRHANDLER(comm, MPI_ERRORS_RETURN, ierr)
  if (me == 0) call MPIX_COMM_REVOKE(comm, ierr)
  call MPI_BARRIER(comm, code)
  call MPI_ERROR_CLASS(code, class, ierr)
  call expect('class', class, MPIX_ERR_REVOKED)
  flag = ibclr(255, me)
  call MPIX_COMM_AGREE(comm, flag, ierr)
  call expect('flag', flag, 248)
  call MPIX_COMM_FAILURE_ACK(comm, ierr)
  call expect('ierror of the acknowledgement', ierr, MPI_SUCCESS)
  call MPIX_COMM_FAILURE_GET_ACKED(comm, group, ierr)
  call expect('acknowledged', group, MPI_GROUP_EMPTY)
  group = MPI_GROUP_NULL
  call MPIX_COMM_GET_FAILED(comm, group, ierr)
  call expect('failed', group, MPI_GROUP_EMPTY)
  call MPIX_COMM_SHRINK(comm, shrunk, ierr)
  call MPI_BARRIER(shrunk, code)
  call expect('barrier after shrinking', code, MPI_SUCCESS)
end subroutine

subroutine through_module()
  use check
  use mpi
  implicit none
  integer :: flag
  flag = ibclr(15, me)
  call MPIX_Comm_agree(comm=MPI_COMM_WORLD, flag=flag, ierror=ierr)
  call expect('flag', flag, 8)
  call expect('classes', [MPIX_ERR_PROC_FAILED, MPIX_ERR_PROC_FAILED_PENDING], [101, 102])
end subroutine

subroutine through_f08()
  use check
  use mpi_f08
  implicit none
  type(MPI_Comm) :: comm, shrunk
  type(MPI_Group) :: failed, acknowledged
  integer :: flag, code, class
  call MPI_Comm_dup(MPI_COMM_WORLD, comm)
  call MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN)
  if (me == 1) call MPIX_Comm_revoke(comm)
  call MPI_Barrier(comm, code)
  call MPI_Error_class(code, class)
  call expect('class', class, MPIX_ERR_REVOKED)
  call MPIX_Comm_failure_ack(comm)
  call MPIX_Comm_failure_get_acked(comm, acknowledged)
  call MPIX_Comm_get_failed(comm, failed)
  call expect('groups', failed == MPI_GROUP_EMPTY .and. acknowledged == MPI_GROUP_EMPTY, .true.)
  call MPIX_Comm_shrink(comm, shrunk)
  flag = ibclr(31, me)
  call MPIX_Comm_agree(shrunk, flag)
  call expect('flag', flag, 24)
end subroutine

program revoke
  use check
  implicit none
  call start()
  call through_header()
  call through_module()
  call through_f08()
  call finish()
end program
