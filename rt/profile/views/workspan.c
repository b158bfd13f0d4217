/* What a report says of work, span and spawns. */
#include "rt/profile/views.h"

const struct pp_view pp_workspan_view = {0};
