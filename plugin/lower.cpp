// Places enter and leave as placeholder calls, and expands them once optimisation is over.
#include "plugin/lower.h"

#include "plugin/bodies.h"
#include "plugin/coroutines.h"
#include "plugin/descriptors.h"
#include "plugin/expand.h"

#include "llvm/IR/InstIterator.h"

namespace pp {
namespace {

// Separate names keep the optimiser from merging probes that expand differently.
constexpr StringLiteral COUNTED_ENTER = "__profpass.enter.counted";
constexpr StringLiteral COUNTED_LEAVE = "__profpass.leave.counted";
constexpr StringLiteral TIMED_ENTER = "__profpass.enter.timed";
constexpr StringLiteral TIMED_LEAVE = "__profpass.leave.timed";
constexpr StringLiteral PLACEHOLDERS[] = {COUNTED_ENTER, COUNTED_LEAVE, TIMED_ENTER, TIMED_LEAVE};

Value *placeholder(Instruction *before, StringRef name, Type *result, ArrayRef<Value *> arguments) {
  SmallVector<Type *, 2> parameters;
  for (const Value *argument : arguments)
    parameters.push_back(argument->getType());
  FunctionCallee callee =
      before->getModule()->getOrInsertFunction(name, FunctionType::get(result, parameters, false));
  cast<Function>(callee.getCallee())->setDoesNotThrow();
  return Builder(before).CreateCall(callee, arguments);
}

bool isCallTo(const Instruction &instruction, StringRef name) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName() == name;
}

// Sanitizers would take the tables for the program's memory. A coroutine may change threads.
bool suitsInlineProbes(Function &function) {
  for (auto kind : {Attribute::OptimizeNone, Attribute::SanitizeAddress, Attribute::SanitizeThread,
                    Attribute::SanitizeMemory, Attribute::SanitizeHWAddress})
    if (function.hasFnAttribute(kind))
      return false;
  return !coroutineBegin(function);
}

SmallVector<CallInst *, 8> callsTo(Function &function, StringRef name) {
  SmallVector<CallInst *, 8> calls;
  for (Instruction &instruction : instructions(function))
    if (isCallTo(instruction, name))
      calls.push_back(cast<CallInst>(&instruction));
  return calls;
}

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
}

} // namespace

Value *placeEnter(Instruction *before, Constant *site, int slot) {
  Type *result = entryType(before->getContext());
  if (slot == NO_SLOT)
    return placeholder(before, TIMED_ENTER, result, {site});
  return placeholder(before, COUNTED_ENTER, result, {site, Builder(before).getInt64(slot)});
}

void placeLeave(Instruction *before, Value *entry, bool counted) {
  placeholder(before, counted ? COUNTED_LEAVE : TIMED_LEAVE, Type::getVoidTy(before->getContext()),
              {entry});
}

bool isProbe(const Instruction &instruction) {
  return any_of(PLACEHOLDERS, [&](StringRef name) { return isCallTo(instruction, name); });
}

bool lowerProbes(Module &module, bool optimising) {
  SmallVector<Function *, 4> placeholders;
  DenseSet<const Function *> probed;
  for (StringRef name : PLACEHOLDERS) {
    if (Function *declaration = module.getFunction(name)) {
      placeholders.push_back(declaration);
      for (User *user : declaration->users())
        probed.insert(cast<Instruction>(user)->getFunction());
    }
  }
  for (Function &function : module)
    if (probed.count(&function))
      lowerFunction(function, optimising && suitsInlineProbes(function));
  for (Function *declaration : placeholders)
    declaration->eraseFromParent();
  return !placeholders.empty();
}

} // namespace pp
