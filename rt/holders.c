/* The one variable of holders.h. */
#include "rt/holders.h"

struct pp_holder_listener pp_holders;
