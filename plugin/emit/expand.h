// Replaces one placeholder with its probe.
#pragma once

#include "plugin/ir/ir.h"

namespace pp {

// Without `inlined`, the probe only calls the runtime.
void expandEnter(CallInst &enter, bool inlined);
void expandLeave(CallInst &leave, bool inlined);
void expandCount(CallInst &count, bool inlined);
void expandScopeLeave(CallInst &leave);

// An inline enter together with its leaves, where makesNoCall holds.
void expandAroundNoCall(CallInst &enter);

// Once the sanitizers have run, takes out the assembly of x86-64's probes: flang has no assembler.
void finishSegmentLoads(Module &module);

} // namespace pp
