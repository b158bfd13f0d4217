// Gives a module the constructor that registers it, and the stub that finds the runtime.
#ifndef PP_PLUGIN_STARTUP_H
#define PP_PLUGIN_STARTUP_H

#include "plugin/ir.h"

namespace pp {

// `descriptor` is the module's profpass_module.
void emitStartup(Module &module, Constant *descriptor);

} // namespace pp

#endif
