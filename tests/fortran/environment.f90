! ranks: 1 2
! peers: no
include 'check.inc'
program environment
  use check
  implicit none
  include 'mpif.h'
  character(MPI_MAX_LIBRARY_VERSION_STRING) :: text
  character(MPI_MAX_PROCESSOR_NAME) :: host
  integer :: provided, level, version(2), n
  double precision :: before
  logical :: flag

  call expect_state(.false., .false.)
  call MPI_INIT_THREAD(MPI_THREAD_FUNNELED, provided, ierr)
  call find_place()
  call expect_state(.true., .false.)
  call MPI_QUERY_THREAD(level, ierr)
  call expect('thread level', [provided, level], [MPI_THREAD_FUNNELED, MPI_THREAD_FUNNELED])
  call MPI_IS_THREAD_MAIN(flag, ierr)
  call expect('main thread', flag, .true.)

  call MPI_GET_VERSION(version(1), version(2), ierr)
  call expect('version', version, [MPI_VERSION, MPI_SUBVERSION])
  call MPI_ABI_GET_VERSION(version(1), version(2), ierr)
  call expect('not the standard ABI', version, [-1, -1])
  text = repeat('#', len(text))
  call MPI_GET_LIBRARY_VERSION(text, n, ierr)
  call expect('library', text(1:14), 'MPICH Version:')
  call expect('library padding', text(n + 1:), '')
  call MPI_GET_PROCESSOR_NAME(text, n, ierr)
  call hostnm(host)
  call expect('processor', text, host)
  call expect('its length', n, len_trim(host))

  call expect('tick', MPI_WTICK() > 0 .and. MPI_WTICK() < 1d-2, .true.)
  before = MPI_WTIME()
  call MPI_BARRIER(MPI_COMM_WORLD, ierr)
  call expect('the clock does not run backwards', PMPI_WTIME() >= before, .true.)
  do while (MPI_WTIME() <= before) ! nor does it stand still
  end do

  level = 1
  call MPI_PCONTROL(level)
  call MPI_F_SYNC_REG(level)
  call expect('neither changes its argument', level, 1)

  call memory()
  call accelerators()
  call MPI_FINALIZE(ierr)
  call expect_state(.true., .true.)
  call passed()

contains

  subroutine expect_state(initialized, finalized)
    logical, intent(in) :: initialized, finalized
    call MPI_INITIALIZED(flag, ierr)
    call expect('initialized', flag, initialized)
    call MPI_FINALIZED(flag, ierr)
    call expect('finalized', flag, finalized)
  end subroutine

  subroutine accelerators()
    integer, parameter :: cuda = 0
    integer :: answers(3)
    answers = -1
    call MPIX_QUERY_CUDA_SUPPORT(answers(1))
    call MPIX_QUERY_HIP_SUPPORT(answers(2))
    call MPIX_QUERY_ZE_SUPPORT(answers(3))
    call expect('no GPU support', answers, [0, 0, 0])
    flag = .true.
    call MPIX_GPU_QUERY_SUPPORT(cuda, flag, ierr)
    call expect('no CUDA', flag, .false.)
  end subroutine

  subroutine memory()
    use iso_c_binding
    integer(MPI_ADDRESS_KIND) :: address
    integer, pointer, contiguous :: block(:)
    call MPI_ALLOC_MEM(4000_MPI_ADDRESS_KIND, MPI_INFO_NULL, address, ierr)
    call c_f_pointer(transfer(address, c_null_ptr), block, [1000])
    block = me + 1
    call MPI_BCAST(block, 1000, MPI_INTEGER, np - 1, MPI_COMM_WORLD, ierr)
    call expect('allocated memory', sum(block), 1000*np)
    ierr = -1
    call MPI_FREE_MEM(block, ierr)
    call expect('freed', ierr, MPI_SUCCESS)
  end subroutine

end program
