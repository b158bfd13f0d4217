// Expands the placeholders, once optimisation is over.
#include "plugin/emit/lower.h"

#include "plugin/emit/bodies.h"
#include "plugin/emit/counts.h"
#include "plugin/emit/descriptors.h"
#include "plugin/emit/expand.h"
#include "plugin/emit/placeholders.h"
#include "plugin/emit/records.h"
#include "plugin/emit/tails.h"
#include "plugin/emit/weights.h"

namespace pp {
namespace {

void lowerFunction(Function &function, bool inlined) {
  gatherAllocas(function);
  // Bodies are judged while the probes in them are still placeholders.
  SmallPtrSet<const CallInst *, 8> withoutCalls;
  for (const CallInst *enter : callsTo(function, COUNTED_ENTER))
    if (inlined && makesNoCall(*enter))
      withoutCalls.insert(enter);
  // Backwards, so that each split moves few instructions.
  for (StringRef name : {COUNTED_ENTER, TIMED_ENTER}) {
    SmallVector<CallInst *, 8> enters = callsTo(function, name);
    for (CallInst *enter : reverse(enters)) {
      if (withoutCalls.erase(enter))
        expandAroundNoCall(*enter);
      else
        expandEnter(*enter, inlined && name == COUNTED_ENTER);
    }
  }
  for (StringRef name : {COUNTED_LEAVE, TIMED_LEAVE}) {
    SmallVector<CallInst *, 8> leaves = callsTo(function, name);
    for (CallInst *leave : reverse(leaves))
      expandLeave(*leave, inlined && name == COUNTED_LEAVE);
  }
  SmallVector<CallInst *, 8> counts = callsTo(function, COUNT);
  for (CallInst *count : reverse(counts))
    expandCount(*count, inlined);
  SmallVector<CallInst *, 8> scopes = callsTo(function, SCOPE_LEAVE);
  for (CallInst *leave : reverse(scopes))
    expandScopeLeave(*leave);
}

} // namespace

bool lowerProbes(Module &module, bool optimising, FunctionAnalysisManager &analyses) {
  DenseSet<const Function *> users;
  for (StringRef name : PLACEHOLDERS)
    if (Function *declaration = module.getFunction(name))
      for (User *user : declaration->users())
        users.insert(cast<Instruction>(user)->getFunction());
  std::vector<Function *> probed;
  for (Function &function : module)
    if (users.count(&function))
      probed.push_back(&function);
  for (Function *function : probed) {
    if (gatherCounts(*function, analyses))
      analyses.invalidate(*function, PreservedAnalyses::none());
    noteOwnWeight(*function);
  }
  if (optimising)
    restoreTailCalls(probed, analyses);
  bool changed = lowerRecords(module, optimising);
  for (Function *function : probed)
    lowerFunction(*function, optimising && suitsInlineProbes(*function));
  for (StringRef name : PLACEHOLDERS) {
    if (Function *declaration = module.getFunction(name)) {
      declaration->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

} // namespace pp
