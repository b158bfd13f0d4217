// Places enter and leave as placeholder calls, and expands them once optimisation is over.
// Until then a probe costs the inliner one call, and no pass spends time on its branches.
#ifndef PP_PLUGIN_LOWER_H
#define PP_PLUGIN_LOWER_H

#include "plugin/ir.h"

namespace pp {

// For a site that never uses the inline probe.
constexpr int NO_SLOT = -1;

// Returns a profpass_entry.
Value *placeEnter(Instruction *before, Constant *site, int slot);

// `counted` tells whether the entry had a slot.
void placeLeave(Instruction *before, Value *entry, bool counted);

bool isProbe(const Instruction &instruction);

// Returns whether there were any placeholders.
bool lowerProbes(Module &module, bool optimising);

} // namespace pp

#endif
