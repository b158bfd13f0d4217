profpass_add_family(mpi)
