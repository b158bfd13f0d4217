/* Offers rt/profile's renderer to the core. */
#include "rt/renderer.h"

PP_DEFINE_RENDERER = {.json = pp_render_json, .summary = pp_render_summary};
