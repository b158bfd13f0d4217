// Finds the calls that would end their function, or let it become a loop, if there were no probes.
#include "plugin/emit/endings.h"

#include "plugin/emit/placeholders.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/InstIterator.h"

namespace pp {
namespace {

// In instructions. Each bounds the time to compile.
constexpr unsigned LONGEST_ENDING = 128;
constexpr unsigned MOST_READING_CODE = 4096;

bool isOnlyAHint(const Instruction &instruction) {
  const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction);
  return intrinsic && intrinsic->isAssumeLikeIntrinsic() && intrinsic->use_empty();
}

bool hasNoEffect(const Instruction &instruction) {
  return !instruction.mayHaveSideEffects() && !isa<AllocaInst>(instruction) &&
         (!isa<CallBase>(instruction) || isa<IntrinsicInst>(instruction));
}

// Follows unconditional branches from `next` over code with no effect but its probes'. Returns the
// instruction at which that ends.
Instruction *follow(Instruction *next, BasicBlock *from, Ending &ending) {
  for (unsigned length = 0; length < LONGEST_ENDING; length += !isa<DbgInfoIntrinsic>(next)) {
    auto *branch = dyn_cast<BranchInst>(next);
    if (branch && branch->isUnconditional()) {
      from = branch->getParent();
      next = &branch->getSuccessor(0)->front();
      continue;
    }
    if (auto *phi = dyn_cast<PHINode>(next)) {
      Value *value = ending.resolve(phi->getIncomingValueForBlock(from));
      ending.phis[phi] = value;
    } else if (isLeave(*next) && !is_contained(ending.rest, ending.resolve(next->getOperand(0)))) {
      ending.leaves.push_back(cast<CallInst>(next));
    } else if (!isOnlyAHint(*next)) {
      if (next->isTerminator() || !(isProbe(*next) || hasNoEffect(*next)))
        break;
      ending.rest.push_back(next);
    }
    next = next->getNextNode();
  }
  return next;
}

bool unwindsOnlyForProbes(InvokeInst &invoke) {
  Ending unwinding;
  return invoke.getLandingPadInst()->getNumClauses() == 0 &&
         isa<ResumeInst>(follow(invoke.getLandingPadInst()->getNextNode(), nullptr, unwinding));
}

// Such probes can move above the call, as a whole.
bool restHasWholeProbes(const Ending &ending) {
  SmallPtrSet<const Value *, 4> open;
  for (Instruction *step : ending.rest) {
    if (!isProbe(*step))
      continue;
    if (isLeave(*step) ? !open.erase(ending.resolve(step->getOperand(0)))
                       : !all_of(step->operands(), [&](Value *operand) {
                           return isa<Constant>(ending.resolve(operand));
                         }))
      return false;
    if (isEnter(*step))
      open.insert(step);
  }
  return open.empty();
}

// Only a call of the function itself can have arithmetic after it, or a result that is not its own.
bool returnsResult(const Ending &ending) {
  Value *result = ending.exit->getReturnValue();
  if (!result || isa<UndefValue>(ending.resolve(result)))
    return true;
  result = ending.resolve(result);
  while (is_contained(ending.rest, result) &&
         (isa<CastInst>(result) || isa<InsertValueInst>(result) || isa<ExtractValueInst>(result)))
    result = ending.resolve(cast<Instruction>(result)->getOperand(isa<InsertValueInst>(result)));
  return result == ending.call || result == ending.call->getReturnedArgOperand();
}

} // namespace

std::optional<Ending> endingAfter(CallBase &call) {
  Ending ending;
  ending.call = &call;
  auto *invoke = dyn_cast<InvokeInst>(&call);
  Instruction *next = invoke ? &invoke->getNormalDest()->front() : call.getNextNode();
  ending.exit = dyn_cast<ReturnInst>(follow(next, call.getParent(), ending));
  if (!ending.exit || ending.leaves.empty() || !restHasWholeProbes(ending) ||
      any_of(ending.leaves,
             [&](CallInst *leave) { return ending.resolve(leave->getOperand(0)) == &call; }) ||
      (invoke && !unwindsOnlyForProbes(*invoke)) ||
      (call.getCalledFunction() != call.getFunction() && !returnsResult(ending)))
    return std::nullopt;
  return ending;
}

bool onlyReads(const Function &function) {
  SetVector<const Function *> functions;
  functions.insert(&function);
  unsigned length = 0;
  for (size_t i = 0; i < functions.size(); i++) {
    for (const Instruction &instruction : instructions(*functions[i])) {
      if (isOnlyAHint(instruction) || isProbe(instruction))
        continue;
      if (++length > MOST_READING_CODE)
        return false;
      if (!instruction.mayWriteToMemory())
        continue;
      const auto *call = dyn_cast<CallBase>(&instruction);
      const Function *callee = call ? call->getCalledFunction() : nullptr;
      if (!callee || callee->isDeclaration() || callee->isInterposable())
        return false;
      functions.insert(callee);
    }
  }
  return true;
}

} // namespace pp
