! mpif.h's calls, with their ignored statuses, MPI_IN_PLACE and indices from 1. Debian has no
! mpi_f08 module for flang, so one of its entry points is called by name.
! REPEAT: mpi
! RUN: %mpifort -g %plugin %s -o app $(test %mpi = mpich || echo -lmpi_usempif08)
! RUN: %mpirun -n 2 ./app
! RUN: %expect . 'ranks == 2' 'len(processes) == 2' \
! RUN:   'site("mpi_send_").bytes_sent == 100 * 20' 'site("mpi_recv_").bytes_received == 100 * 20' \
! RUN:   'site("mpi_isend_").bytes_sent == 100 * 24' 'site("mpi_irecv_").bytes_received == 100 * 24' \
! RUN:   'site("mpi_allgather_").bytes_sent == 16' 'site("mpi_allgather_").bytes_received == 32' \
! RUN:   'site("mpi_waitany_f08_").calls == 4' 'site("mpi_wait_").calls == 4 * 47'

program ring
  implicit none
  include 'mpif.h'
  integer :: rank, error, way, which, i, requests(2), numbers(100), status(MPI_STATUS_SIZE)
  double precision :: outgoing(3), incoming(50)
  numbers = 0
  outgoing = 0
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  do way = 1, 50
    call MPI_Send(numbers, 5, MPI_INTEGER, 1 - rank, 0, MPI_COMM_WORLD, error)
    call MPI_Recv(numbers, 100, MPI_INTEGER, MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &
                  MPI_STATUS_IGNORE, error)
    call MPI_Irecv(incoming, 50, MPI_DOUBLE_PRECISION, 1 - rank, way, MPI_COMM_WORLD, &
                   requests(2), error)
    call MPI_Isend(outgoing, 3, MPI_DOUBLE_PRECISION, 1 - rank, way, MPI_COMM_WORLD, &
                   requests(1), error)
    if (way == 1) call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    do i = 1, 2
      if (way == 2) call MPI_Waitany(2, requests, which, status, error)
      if (way == 3) call MPI_Waitany_f08(2, requests, which, status, error)
      if (way > 3) call MPI_Wait(requests(i), MPI_STATUS_IGNORE, error)
    end do
  end do
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, numbers, 2, MPI_INTEGER, &
                     MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
end program
