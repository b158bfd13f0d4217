/* What a report says of messages and MPI wait states. */
#include "rt/profile/views.h"

const struct pp_view pp_mpi_view = {0};
