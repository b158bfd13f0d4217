! flang builds and runs a program with each MPI library's mpif.h.
! REPEAT: mpi
! RUN: %mpifort %s -o app
! RUN: %mpirun -n 2 ./app | FileCheck %s
! CHECK-COUNT-2: ranks=2

program ranks
  implicit none
  include 'mpif.h'
  integer :: count, error
  call MPI_Init(error)
  call MPI_Comm_size(MPI_COMM_WORLD, count, error)
  print '(a, i0)', 'ranks=', count
  call MPI_Finalize(error)
end program
