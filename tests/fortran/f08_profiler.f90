! A profiler written in Fortran replaces specific procedures of mpi_f08, and passes sections on.
! ranks: 1
! peers: no
include 'check.inc'
module tally
  implicit none
  integer :: elements = 0
end module

subroutine MPI_Irecv_f08ts(buf, count, datatype, source, tag, comm, request, ierror)
  use mpi_f08, only: MPI_Datatype, MPI_Comm, MPI_Request, PMPI_Irecv
  use tally
  implicit none
  type(*), asynchronous :: buf(..)
  integer, intent(in) :: count, source, tag
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  type(MPI_Request), intent(out) :: request
  integer, optional, intent(out) :: ierror
  elements = elements + size(buf)
  call PMPI_Irecv(buf, count, datatype, source, tag, comm, request, ierror)
end subroutine

subroutine MPI_Send_f08ts(buf, count, datatype, dest, tag, comm, ierror)
  use mpi_f08, only: MPI_Datatype, MPI_Comm, PMPI_Send
  use tally
  implicit none
  type(*), intent(in) :: buf(..)
  integer, intent(in) :: count, dest, tag
  type(MPI_Datatype), intent(in) :: datatype
  type(MPI_Comm), intent(in) :: comm
  integer, optional, intent(out) :: ierror
  elements = elements + 100 * size(buf)
  call PMPI_Send(buf, count, datatype, dest, tag, comm, ierror)
end subroutine

program f08_profiler
  use check, only: start, finish, expect
  use mpi_f08
  use tally
  implicit none
  integer, asynchronous :: values(6)
  type(MPI_Request) :: request
  call start()
  values = 0
  call MPI_Irecv(values(5:1:-2), 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF, request)
  call MPI_Send([7, 8], 2, MPI_INTEGER, 0, 0, MPI_COMM_SELF)
  call MPI_Wait(request, MPI_STATUS_IGNORE)
  call expect('the message', values, [0, 0, 8, 0, 7, 0])
  call expect('each call is seen once', elements, 203)
  call finish()
end program
