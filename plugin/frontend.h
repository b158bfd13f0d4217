// What Clang's front-end part tells the pass.
#ifndef PP_PLUGIN_FRONTEND_H
#define PP_PLUGIN_FRONTEND_H

// True while the module's source locations exist only for the pass, which then removes them.
extern "C" __attribute__((visibility("default"))) bool __profpass_borrowed_locations;

#endif
