// Tells what the optimised code between a pair of probes can do, and so how little they must do.
#pragma once

#include "plugin/ir/ir.h"

namespace pp {

// Whether every way on from `enter` comes to one of its leaves with no call but other probes. Such
// code cannot jump away or change threads.
bool makesNoCall(const CallInst &enter);

// The only leave of this enter, if a short stretch of straight code with no call or probe leads to
// it.
CallInst *leaveAfterShortBody(CallInst &enter);

// Whether all the ways from `enter` to its leaves are together too little to time: a few
// instructions with no loop, no call but counts, and no access that could wait for another thread
// or a device.
bool isTooShortToTime(const CallInst &enter);

// Whether no report needs a short body among the open calls: it takes next to no time, and a
// program cannot crash in it.
bool canGoUnseen(ArrayRef<Instruction *> body);

} // namespace pp
