// Recognises the code by which threads meet in memory: atomics, their retry loops, and spins.
#pragma once

#include "plugin/ir/ir.h"
#include "profpass/abi.h"

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Dominators.h"

#include <optional>

namespace pp {

// A loop or nest that only waits for another thread (SPIN), or retries one update (ATOMIC).
struct SharingLoop {
  profpass_activity activity;
  Instruction *poll;
  bool acquires; // its first pass may take a free lock, which is no wait
  SmallVector<Instruction *, 2> pauses;
};

std::optional<SharingLoop> sharingLoop(const Loop &loop, const DominatorTree &dominators);

// The optimiser may merge a spin with the loop around it, so that both have one head.
struct SpinningPart {
  Instruction *poll;
  SmallVector<BasicBlock *, 4> blocks;
};

std::optional<SpinningPart> spinningPart(const Loop &loop);

// A read-modify-write or compare-and-swap of the program's, or a call to std::atomic for one.
bool isAtomicUpdate(const Instruction &instruction);

// Whether a function has a spin, or calls one that has, and does nearly nothing besides.
bool onlySpins(Function &function);

// What an update, a poll or a call to such a function works on. Null if that is not known.
Value *sharedAddressOf(Instruction &instruction);

} // namespace pp
