// Tells what the optimised code between a pair of probes can do, and so how little they must do.
#include "plugin/emit/bodies.h"

#include "plugin/emit/placeholders.h"
#include "plugin/emit/weights.h"

#include "llvm/Analysis/Loads.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"

namespace pp {
namespace {

// In instructions. A short body is copied once for each way through its probes; the longest one
// that is searched bounds the time to compile.
constexpr unsigned SHORT_BODY = 32;
constexpr unsigned SEARCHED_BODY = 2048;
// Weights. Below the first, a probe and what it keeps from being optimised would be much of the
// time that it finds. The second takes about as long as a probe.
constexpr int UNTIMED_BODY = 128;
constexpr int UNSEEN_BODY = 6;

bool isEmptyAssembly(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->isInlineAsm() &&
         cast<InlineAsm>(call->getCalledOperand())->getAsmString().empty();
}

bool isOpaqueCall(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && !isEmptyAssembly(*call) &&
         !(isa<IntrinsicInst>(call) &&
           (call->doesNotAccessMemory() || cast<IntrinsicInst>(call)->isAssumeLikeIntrinsic()));
}

bool canCrash(const Instruction &instruction) {
  const Value *address = getLoadStorePointerOperand(&instruction);
  if (!address)
    return !isa<DbgInfoIntrinsic>(instruction) && !isEmptyAssembly(instruction) &&
           !isSafeToSpeculativelyExecute(&instruction);
  const auto *store = dyn_cast<StoreInst>(&instruction);
  const auto *global = dyn_cast<GlobalVariable>(getUnderlyingObject(address));
  return !global || (store && global->isConstant()) ||
         !isDereferenceablePointer(address,
                                   (store ? store->getValueOperand() : &instruction)->getType(),
                                   instruction.getModule()->getDataLayout());
}

} // namespace

bool makesNoCall(const CallInst &enter) {
  if (!all_of(enter.users(), [](const User *user) { return isProbe(*cast<Instruction>(user)); }))
    return false;
  SmallVector<const Instruction *, 8> starts = {enter.getNextNode()};
  SmallPtrSet<const BasicBlock *, 16> seen;
  unsigned length = 0;
  while (!starts.empty()) {
    const Instruction *next = starts.pop_back_val();
    for (; !isProbe(*next) || next->getOperand(0) != &enter; next = next->getNextNode()) {
      length += !isa<DbgInfoIntrinsic>(next);
      if (length > SEARCHED_BODY || (isOpaqueCall(*next) && !isProbe(*next)))
        return false;
      if (!next->isTerminator())
        continue;
      for (const BasicBlock *successor : successors(next))
        if (seen.insert(successor).second)
          starts.push_back(&successor->front());
      break;
    }
  }
  return true;
}

CallInst *leaveAfterShortBody(CallInst &enter) {
  auto *leave = enter.hasOneUse() ? dyn_cast<CallInst>(enter.user_back()) : nullptr;
  if (!leave || leave->getParent() != enter.getParent() || !isProbe(*leave))
    return nullptr;
  unsigned length = 0;
  for (Instruction *next = enter.getNextNode(); next != leave; next = next->getNextNode()) {
    length += !isa<DbgInfoIntrinsic>(next);
    if (length > SHORT_BODY || isOpaqueCall(*next) || isa<AllocaInst>(next))
      return nullptr;
  }
  return leave;
}

// A loop is walked until it has used up the weight.
bool isTooShortToTime(const CallInst &enter) {
  if (!all_of(enter.users(), [](const User *user) { return isLeave(*cast<Instruction>(user)); }))
    return false;
  SmallVector<const Instruction *, 8> starts = {enter.getNextNode()};
  int weight = 0;
  while (!starts.empty()) {
    for (const Instruction *next = starts.pop_back_val();
         next && !is_contained(enter.users(), next); next = next->getNextNode()) {
      if (isCallTo(*next, COUNT))
        continue;
      weight += weightOf(*next);
      bool calls = (isOpaqueCall(*next) && !isSquareRoot(*next)) || isOpenEnded(*next);
      if (weight > UNTIMED_BODY || calls || next->isVolatile() || next->isAtomic())
        return false;
      if (next->isTerminator())
        for (const BasicBlock *successor : successors(next))
          starts.push_back(&successor->front());
    }
  }
  return true;
}

bool canGoUnseen(ArrayRef<Instruction *> body) {
  int weight = 0;
  for (const Instruction *instruction : body)
    weight += weightOf(*instruction);
  return weight <= UNSEEN_BODY &&
         none_of(body, [](const Instruction *instruction) { return canCrash(*instruction); });
}

} // namespace pp
