! Heat spreading along a rod, in a job that can be stopped and resumed.
!
!     mpifort checkpoint.f90 -o rod
!     mpiexec -n 4 --checkpoint-dir saved --checkpoint-every 1s --restart ./rod
!
! Press Ctrl-C, and give the same command again. The result is that of an undisturbed run.
program checkpoint
  use mpi_f08
  implicit none
  integer, parameter :: cells = 1000
  ! The library reads and writes these in calls that do not name them.
  integer, target, save :: step = 0
  real(8), target, save :: rod(0:cells + 1) = 0 ! with a neighbour's cell at each end
  integer :: rank, ranks, left, right, steps = 2000000
  logical :: restored, taken
  character(20) :: argument
  real(8) :: heat

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  left = merge(rank - 1, MPI_PROC_NULL, rank > 0)
  right = merge(rank + 1, MPI_PROC_NULL, rank + 1 < ranks)
  call get_command_argument(1, argument)
  if (argument /= '') read (argument, *) steps
  if (rank == 0) rod(0) = 100

  call MPIX_Checkpoint_protect('step', step, storage_size(step, MPI_COUNT_KIND) / 8)
  call MPIX_Checkpoint_protect('rod', rod, size(rod) * storage_size(rod, MPI_COUNT_KIND) / 8)
  call MPIX_Checkpoint_restore(restored)
  if (restored .and. rank == 0) print '(a, i0)', 'resuming after step ', step

  do while (step < steps)
    call MPI_Sendrecv(rod(1), 1, MPI_REAL8, left, 0, rod(cells + 1), 1, MPI_REAL8, right, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(rod(cells), 1, MPI_REAL8, right, 0, rod(0), 1, MPI_REAL8, left, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    rod(1:cells) = rod(1:cells) + 0.25d0 * (rod(:cells - 1) - 2 * rod(1:cells) + rod(2:))
    step = step + 1
    if (mod(step, 100) == 0) call MPIX_Checkpoint_if_due(taken) ! the state says that this step is done
  end do

  heat = sum(rod(1:cells))
  call MPI_Allreduce(MPI_IN_PLACE, heat, 1, MPI_REAL8, MPI_SUM, MPI_COMM_WORLD)
  if (rank == 0) print '(a, i0, a, f0.6)', 'heat after ', step, ' steps: ', heat
  call MPI_Finalize()
end program
