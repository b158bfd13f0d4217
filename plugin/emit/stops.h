// Chooses which parts of a function are places of their own: its loops, library calls and atomics.
#pragma once

#include "plugin/emit/places.h"
#include "plugin/emit/sharing.h"

#include "llvm/ADT/MapVector.h"

namespace pp {

struct Stops {
  // A library call or an atomic.
  struct Step {
    uint32_t place;
    uint32_t after;
    bool shares; // its address goes to the shared word
  };

  // A spin or a retry loop. It is entered at `first`, and has its own place once it waits.
  struct Sharing {
    const Loop *loop;
    SharingLoop found;
    uint32_t first;
  };

  uint32_t whole = OUTER_PLACE; // of all that is in no loop
  uint32_t entry = OUTER_PLACE; // names a thread that starts here, if one may
  DenseMap<const BasicBlock *, uint32_t> inLoops;
  SmallPtrSet<const BasicBlock *, 8> loopHeads;
  MapVector<Instruction *, Step> steps;
  SmallVector<Sharing, 1> sharing;
  SmallVector<SpinningPart, 1> spinningParts;
  SmallVector<CallBase *, 1> threadExits;
  bool catches = false;

  uint32_t placeOf(const BasicBlock &block) const {
    auto found = inLoops.find(&block);
    return found == inLoops.end() ? whole : found->second;
  }
};

// Nothing if the function is to have no marks.
std::optional<Stops> findStops(Function &function, Frames &frames, Places &places,
                               FunctionAnalysisManager &analyses);

// Gives a catalogued call the name and the activity that its place is to have. With no name, it
// gets none.
void nameCall(CallBase &call, StringRef name, profpass_activity activity);

} // namespace pp
