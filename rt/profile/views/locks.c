/* What a report says of locks and other waits. */
#include "rt/profile/views.h"

const struct pp_view pp_locks_view = {0};
