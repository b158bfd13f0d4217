// Places enter and leave as placeholder calls, which last until optimisation is over.
// Until then a probe costs the inliner one call, and no pass spends time on its branches.
#pragma once

#include "plugin/ir/ir.h"

namespace pp {

// Separate names keep the optimiser from merging probes that expand differently.
constexpr StringLiteral COUNTED_ENTER = "__profpass.enter.counted";
constexpr StringLiteral COUNTED_LEAVE = "__profpass.leave.counted";
constexpr StringLiteral TIMED_ENTER = "__profpass.enter.timed";
constexpr StringLiteral TIMED_LEAVE = "__profpass.leave.timed";
constexpr StringLiteral SCOPE_LEAVE = "__profpass.leave.scope";
constexpr StringLiteral COUNT = "__profpass.count"; // a site, its slot, and how many calls
constexpr StringLiteral PLACEHOLDERS[] = {COUNTED_ENTER, COUNTED_LEAVE, TIMED_ENTER,
                                          TIMED_LEAVE,   SCOPE_LEAVE,   COUNT};

bool isCallTo(const Instruction &instruction, StringRef name);
SmallVector<CallInst *, 8> callsTo(Function &function, StringRef name);

// For a site that never uses the inline probe.
constexpr int NO_SLOT = -1;

// Returns a profpass_entry.
CallInst *placeEnter(Instruction *before, Constant *site, int slot);

// `counted` tells whether the entry had a slot.
void placeLeave(Instruction *before, Value *entry, bool counted);

// Ends the region of a PROFPASS_SCOPE, unless its token is 0.
void placeScopeLeave(Instruction *before, Value *token);

CallInst *placeholder(Builder &builder, StringRef name, Type *result, ArrayRef<Value *> arguments);

bool isProbe(const Instruction &instruction);
bool isEnter(const Instruction &instruction);
bool isLeave(const Instruction &instruction);

// These two take a leave, and a value for its one argument. A scope's `outer` is a constant.
std::pair<Value *, Value *> partsOfEntry(Builder &builder, const CallInst &leave, Value *entry);
void copyLeaveOutOfLine(Builder &builder, const CallInst &leave, Value *entry);

// Whether generated code may touch the runtime's tables here.
bool suitsInlineProbes(Function &function);

} // namespace pp
