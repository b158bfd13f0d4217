/* What a report says of offloads to devices. */
#include "rt/profile/views.h"

const struct pp_view pp_offload_view = {0};
