! What the test programs share. A failed expectation ends the job.
module check
  implicit none
  ! Set by start: this rank in MPI_COMM_WORLD, its size, and the neighbours on a ring.
  integer :: me = -1, np, left, right
  integer :: ierr
  integer, private :: checks = 0

  interface expect
    module procedure expect_integer, expect_address, expect_integers, expect_logical, expect_text
  end interface

contains

  subroutine start()
    ierr = -1
    call MPI_INIT(ierr)
    call expect('ierror of MPI_INIT', ierr, 0)
    call find_place()
  end subroutine

  subroutine find_place()
    include 'mpif.h'
    call MPI_COMM_RANK(MPI_COMM_WORLD, me, ierr)
    call MPI_COMM_SIZE(MPI_COMM_WORLD, np, ierr)
    left = modulo(me - 1, np)
    right = modulo(me + 1, np)
  end subroutine

  subroutine finish()
    call MPI_FINALIZE(ierr)
    call passed()
  end subroutine

  ! The runner wants this line from every rank.
  subroutine passed()
    print '(a, i0, a)', 'passed ', checks, ' checks'
  end subroutine

  subroutine fail(what)
    character(*), intent(in) :: what
    write (0, '(a, i0, 2a)') 'rank ', me, ' failed: ', what
    stop 1
  end subroutine

  subroutine expect_integer(what, got, want)
    character(*), intent(in) :: what
    integer, intent(in) :: got, want
    call expect_integers(what, [got], [want])
  end subroutine

  subroutine expect_address(what, got, want)
    character(*), intent(in) :: what
    integer(8), intent(in) :: got, want
    checks = checks + 1
    if (got == want) return
    write (0, *) 'got', got, 'want', want
    call fail(what)
  end subroutine

  subroutine expect_integers(what, got, want)
    character(*), intent(in) :: what
    integer, intent(in) :: got(:), want(:)
    checks = checks + 1
    if (size(got) == size(want)) then
      if (all(got == want)) return
    end if
    write (0, *) 'got', got, 'want', want
    call fail(what)
  end subroutine

  ! Compares the bits: gfortran misreads a LOGICAL that is neither 0 nor 1.
  subroutine expect_logical(what, got, want)
    character(*), intent(in) :: what
    logical, intent(in) :: got, want
    call expect_integer(what, transfer(got, 0), transfer(want, 0))
  end subroutine

  ! Fortran pads the shorter text with blanks, so this also finds a terminator or stale padding.
  subroutine expect_text(what, got, want)
    character(*), intent(in) :: what, got, want
    checks = checks + 1
    if (got == want) return
    write (0, '(5a)') 'got "', got, '" want "', want, '"'
    call fail(what)
  end subroutine

  subroutine expect_class(what, code, want)
    character(*), intent(in) :: what
    integer, value :: code, want
    integer :: class
    call MPI_ERROR_CLASS(code, class, ierr)
    call expect(what, class, want)
  end subroutine

end module
