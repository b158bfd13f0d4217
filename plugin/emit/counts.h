// Only counts the calls of the smallest functions that a sweeping rule selects, such as accessors.
// A clock could not time them, and probes around them would keep their callers from being
// optimised.
#pragma once

#include "plugin/ir/ir.h"

namespace pp {

// For the enter of such a function's body, before its size is known.
void allowCountAlone(CallInst &enter);

// Replaces those probes by a count wherever the optimised body is small enough. These two return
// whether they may have changed anything.
bool reduceToCounts(Function &function);

// Moves counts out of loops, and adds up those of one site that stand together.
bool gatherCounts(Function &function, FunctionAnalysisManager &analyses);

} // namespace pp
