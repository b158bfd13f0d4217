/* What a report says of the callers behind wrapped calls. */
#include "rt/profile/views.h"

const struct pp_view pp_callers_view = {0};
