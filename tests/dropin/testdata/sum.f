c     MPI_IN_PLACE works only if the library shares MPICH's common block.
      program total
      implicit none
      include 'mpif.h'
      integer sum, ierr
      call MPI_INIT(ierr)
      call MPI_COMM_RANK(MPI_COMM_WORLD, sum, ierr)
      sum = sum + 1
      call MPI_ALLREDUCE(MPI_IN_PLACE, sum, 1, MPI_INTEGER, MPI_SUM,
     &     MPI_COMM_WORLD, ierr)
      print '(a,i0)', 'sum ', sum
      call MPI_FINALIZE(ierr)
      end
