// Estimates how long code takes, to tell where a mark is worth its cost.
#pragma once

#include "plugin/ir/ir.h"

#include "llvm/Analysis/LoopInfo.h"

#include <optional>

namespace pp {

// Such a call becomes an instruction, and goes to the library only to set errno.
bool isSquareRoot(const Instruction &instruction);

// A call, which may take any time.
bool isOpenEnded(const Instruction &instruction);

// Roughly, in simple instructions. The second leaves out what a call may cost its callee.
int weightOf(const Instruction &instruction);
int ownWeightOf(const Instruction &instruction);

// The most that one call can weigh, if each loop runs once.
int heaviestPath(Function &function, function_ref<bool(BasicBlock *)> counts);

// For a function whose probes are still placeholders, which must not make it seem large.
void noteOwnWeight(Function &function);
std::optional<int> weightWithoutProbes(const Function &function);

// The library function that the code generator will call for an intrinsic, or nothing.
StringRef functionBehind(const IntrinsicInst &call);

// A library function that takes a few cycles, or only sets something up.
bool isTrivial(StringRef symbol);

// Programs have these at every turn, and most are short or never run.
bool isRoutine(const CallBase &call);

enum class LoopKind {
  BRIEF,     // a short scan of memory or a small fixed count: it runs about as long as two marks
  IRREGULAR, // any other innermost loop over integers whose data decides when it ends
  OTHER
};

LoopKind kindOf(const Loop &loop, FunctionAnalysisManager &analyses);

} // namespace pp
