// Places and recognises the calls that stand for probes.
#include "plugin/emit/placeholders.h"

#include "plugin/emit/coroutines.h"
#include "plugin/emit/descriptors.h"

#include "llvm/IR/InstIterator.h"

namespace pp {

bool isCallTo(const Instruction &instruction, StringRef name) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  return call && call->getCalledOperand()->getName() == name;
}

SmallVector<CallInst *, 8> callsTo(Function &function, StringRef name) {
  SmallVector<CallInst *, 8> calls;
  if (function.getParent()->getFunction(name))
    for (Instruction &instruction : instructions(function))
      if (isCallTo(instruction, name))
        calls.push_back(cast<CallInst>(&instruction));
  return calls;
}

CallInst *placeholder(Builder &builder, StringRef name, Type *result, ArrayRef<Value *> arguments) {
  SmallVector<Type *, 2> parameters;
  for (const Value *argument : arguments)
    parameters.push_back(argument->getType());
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, FunctionType::get(result, parameters, false));
  cast<Function>(callee.getCallee())->setDoesNotThrow();
  cast<Function>(callee.getCallee())->setDoesNotRecurse();
  return builder.CreateCall(callee, arguments);
}

CallInst *placeEnter(Instruction *before, Constant *site, int slot) {
  Builder builder(before);
  Type *result = entryType(before->getContext());
  if (slot == NO_SLOT)
    return placeholder(builder, TIMED_ENTER, result, {site});
  return placeholder(builder, COUNTED_ENTER, result, {site, builder.getInt64(slot)});
}

void placeLeave(Instruction *before, Value *entry, bool counted) {
  Builder builder(before);
  placeholder(builder, counted ? COUNTED_LEAVE : TIMED_LEAVE, builder.getVoidTy(), {entry});
}

void placeScopeLeave(Instruction *before, Value *token) {
  Builder builder(before);
  placeholder(builder, SCOPE_LEAVE, builder.getVoidTy(), {token});
}

bool isProbe(const Instruction &instruction) {
  return any_of(PLACEHOLDERS, [&](StringRef name) { return isCallTo(instruction, name); });
}

bool isEnter(const Instruction &instruction) {
  return isProbe(instruction) && !instruction.getType()->isVoidTy();
}

bool isLeave(const Instruction &instruction) {
  return isProbe(instruction) && !isEnter(instruction) && !isCallTo(instruction, COUNT);
}

std::pair<Value *, Value *> partsOfEntry(Builder &builder, const CallInst &leave, Value *entry) {
  if (isCallTo(leave, SCOPE_LEAVE))
    return {entry, builder.getInt64(0)};
  return {builder.CreateExtractValue(entry, 0), builder.CreateExtractValue(entry, 1)};
}

void copyLeaveOutOfLine(Builder &builder, const CallInst &leave, Value *entry) {
  placeholder(builder, isCallTo(leave, SCOPE_LEAVE) ? SCOPE_LEAVE : TIMED_LEAVE,
              builder.getVoidTy(), {entry});
}

// Sanitizers would take the tables for the program's memory, and a fuzzer would take each sample
// for new coverage. A coroutine may change threads.
bool suitsInlineProbes(Function &function) {
  for (const Attribute &attribute : function.getAttributes().getFnAttrs())
    if (attribute.isEnumAttribute() &&
        startsWith(Attribute::getNameFromAttrKind(attribute.getKindAsEnum()), "sanitize_"))
      return false;
  return !function.hasOptNone() && !function.hasFnAttribute(Attribute::OptForFuzzing) &&
         !coroutineBegin(function);
}

} // namespace pp
