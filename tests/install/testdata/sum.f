c     Passes two types to MPI_BCAST, which gfortran rejects by default.
      program total
      implicit none
      include 'mpif.h'
      integer rank, sum, ierr
      double precision x
      call MPI_INIT(ierr)
      call MPI_COMM_RANK(MPI_COMM_WORLD, rank, ierr)
      call MPI_REDUCE(rank + 1, sum, 1, MPI_INTEGER, MPI_SUM, 0,
     &     MPI_COMM_WORLD, ierr)
      x = rank
      call MPI_BCAST(sum, 1, MPI_INTEGER, 0, MPI_COMM_WORLD, ierr)
      call MPI_BCAST(x, 1, MPI_DOUBLE_PRECISION, 0, MPI_COMM_WORLD,
     &     ierr)
      print '(a,i0)', 'sum 1..n = ', sum + nint(x)
      call MPI_FINALIZE(ierr)
      end
