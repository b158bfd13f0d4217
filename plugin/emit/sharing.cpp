// A spin is a loop whose exit depends on a poll, and whose other instructions are idle:
//
//   polls   an atomic or volatile load, an exchange, a compare-and-swap, a try-lock
//   idle    pause, yield, fences, a back-off's count, and profpass's probes
//
// Unoptimised code keeps its values in allocas and inlines nothing, so both are seen through.
#include "plugin/emit/sharing.h"

#include "plugin/emit/descriptors.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

namespace pp {
namespace {

constexpr int DEEPEST_CALL = 5;
constexpr int DEEPEST_OPERAND = 12;
constexpr size_t LARGEST_SPIN = 600; // instructions, with unrolled pauses and probes
constexpr size_t LARGEST_RETRY = 60;

// A wrapper takes the site, the frame and the real callee before that one's arguments.
constexpr unsigned WRAPPER_ARGUMENTS = 3;

const Function *wrappedBy(const CallBase &call) {
  return call.isIndirectCall() && call.hasFnAttr(END_OF_CHAIN) &&
                 call.arg_size() >= WRAPPER_ARGUMENTS
             ? dyn_cast<Function>(call.getArgOperand(WRAPPER_ARGUMENTS - 1)->stripPointerCasts())
             : nullptr;
}

Function *directCallee(const CallBase &call) {
  return dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
}

bool callsRuntime(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return call && ((call->isIndirectCall() && call->hasFnAttr(END_OF_CHAIN) && !wrappedBy(*call)) ||
                  startsWith(call->getCalledOperand()->getName(), "__profpass"));
}

// Sites' descriptors, and the counters of coverage.
bool isToolsMemory(const Value *address) {
  return startsWithAny(getUnderlyingObject(address)->getName(), {"__prof", "__llvm_gcov"});
}

bool isTryLock(StringRef symbol) {
  static constexpr StringLiteral words[] = {"trylock",   "try_lock",  "TryLock", "tryrdlock",
                                            "trywrlock", "test_lock", "trywait", "test_nest_lock"};
  return any_of(words, [&](StringRef word) { return symbol.contains(word); }) &&
         !symbol.contains("_for") && !symbol.contains("_until");
}

bool isPause(const CallBase &call) {
  if (const auto *assembly = dyn_cast<InlineAsm>(call.getCalledOperand()))
    return call.getType()->isVoidTy() && !StringRef(assembly->getAsmString()).trim().empty();
  static constexpr StringLiteral symbols[] = {"sched_yield", "pthread_yield", "thrd_yield",
                                              "llvm.x86.sse2.pause", "llvm.aarch64.hint"};
  return is_contained(symbols, call.getCalledOperand()->getName());
}

const AllocaInst *localAt(const Value *address) {
  return dyn_cast<AllocaInst>(getUnderlyingObject(address));
}

// The blocks of a loop, or of a function that it calls.
class Region {
public:
  template <typename Blocks> Region(Blocks &&all, int depth) : depth(depth) {
    for (BasicBlock *block : all)
      if (!block->isEHPad() && !isa<UnreachableInst>(block->getTerminator()))
        for (Instruction &instruction : *block)
          if (!isa<DbgInfoIntrinsic>(instruction) && code.size() <= LARGEST_SPIN)
            code.insert(&instruction);
    for (Instruction *instruction : code) {
      const auto *call = dyn_cast<CallBase>(instruction);
      probed |= call && (callsRuntime(*call) || wrappedBy(*call));
      if (auto *store = dyn_cast<StoreInst>(instruction))
        if (const AllocaInst *local = localAt(store->getPointerOperand()))
          stored[local].push_back(store->getValueOperand());
    }
  }

  // Also finds the polls and pauses.
  bool isIdle() {
    return code.size() <= LARGEST_SPIN &&
           all_of(code, [&](Instruction *instruction) { return visit(*instruction); }) &&
           (!computes || !pauses.empty());
  }

  // The poll on which leaving by these blocks depends. An update whose result decides nothing is
  // work.
  Instruction *decidingPoll(ArrayRef<BasicBlock *> exiting) const {
    SmallSetVector<Value *, 16> slice;
    for (BasicBlock *block : exiting)
      if (!isa<InvokeInst>(block->getTerminator()))
        slice.insert(block->getTerminator());
    for (size_t i = 0; i < slice.size(); i++)
      if (auto *instruction = dyn_cast<Instruction>(slice[i]); code.count(instruction))
        addSources(*instruction, slice);
    auto decides = [&](Instruction *poll) { return slice.count(poll); };
    const auto *first = find_if(polls, decides);
    return first != polls.end() && (updates.empty() || any_of(updates, decides)) &&
                   none_of(updates, [](Instruction *update) { return update->use_empty(); })
               ? *first
               : nullptr;
  }

  // The one compare-and-swap of a small loop, if it expects what it last saw.
  Instruction *retriedSwap() const {
    Instruction *swap = nullptr;
    for (Instruction *instruction : code) {
      auto *call = dyn_cast<CallBase>(instruction);
      if (isAtomicUpdate(*instruction) && std::exchange(swap, instruction))
        return nullptr;
      if (call && call != swap && !isa<IntrinsicInst>(call) && !isPause(*call) &&
          !callsRuntime(*call))
        return nullptr;
    }
    bool unoptimised = swap && swap->getFunction()->hasOptNone();
    return swap && code.size() <= LARGEST_RETRY * (unoptimised ? 4 : 1) && expectsLastSeen(*swap)
               ? swap
               : nullptr;
  }

  bool rereads() const {
    return any_of(code, [](const Instruction *read) {
      return (read->isAtomic() || read->isVolatile()) && isa<LoadInst>(read);
    });
  }

  SmallVector<Instruction *, 4> polls;
  SmallVector<Instruction *, 2> updates; // the polls that also write
  SmallVector<Instruction *, 2> pauses;

private:
  ArrayRef<Value *> storedAt(const Value *address) const {
    auto found = stored.find(localAt(address));
    return found == stored.end() ? ArrayRef<Value *>() : found->second;
  }

  // The same in every pass, unless another thread changes it; and with `orPolled`, even then.
  bool isSteady(const Value *value, bool orPolled, int steps = DEEPEST_OPERAND) const {
    auto *instruction = dyn_cast<Instruction>(const_cast<Value *>(value));
    if (!instruction || !code.count(instruction) || isa<AllocaInst>(instruction))
      return true;
    auto steady = [&](const Value *part) { return isSteady(part, orPolled, steps - 1); };
    if (!steps || isa<PHINode>(instruction) ||
        (!orPolled && (instruction->isAtomic() || instruction->isVolatile())))
      return false;
    if (const auto *load = dyn_cast<LoadInst>(instruction))
      if (!all_of(storedAt(load->getPointerOperand()), steady))
        return false;
    return all_of(instruction->operand_values(), steady);
  }

  bool isReset(const Value *address) const {
    return any_of(storedAt(address), [&](const Value *value) { return isSteady(value, false); });
  }

  bool expectsLastSeen(const Instruction &update) const {
    if (const auto *call = dyn_cast<CallBase>(&update))
      return call->getCalledOperand()->getName().contains("compare_exchange") &&
             call->arg_size() > 1 && !isReset(call->getArgOperand(1));
    const auto *swap = dyn_cast<AtomicCmpXchgInst>(&update);
    if (!swap || isSteady(swap->getCompareOperand(), false))
      return false;
    const auto *load = dyn_cast<LoadInst>(swap->getCompareOperand());
    return !load || !isReset(load->getPointerOperand());
  }

  bool isCounter(const Value *value) const {
    while (isa<CastInst>(value))
      value = cast<CastInst>(value)->getOperand(0);
    auto isStep = [&](const Value *next) {
      const auto *step = dyn_cast<BinaryOperator>(next);
      return step && step->getOpcode() == Instruction::Add && !isSteady(step, true);
    };
    const auto *load = dyn_cast<LoadInst>(value);
    const auto *phi = dyn_cast<PHINode>(value);
    return isStep(value) || (load && any_of(storedAt(load->getPointerOperand()), isStep)) ||
           (phi && !isSteady(phi, true) && any_of(phi->incoming_values(), isStep));
  }

  void addSources(Instruction &instruction, SmallSetVector<Value *, 16> &slice) const {
    // A count up to a volatile bound ends by itself.
    if (isa<CmpInst>(instruction) &&
        any_of(instruction.operand_values(), [&](Value *side) { return isCounter(side); }))
      return;
    slice.insert(instruction.value_op_begin(), instruction.value_op_end());
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      for (Value *value : storedAt(load->getPointerOperand()))
        slice.insert(value);
    if (auto *phi = dyn_cast<PHINode>(&instruction))
      for (BasicBlock *from : phi->blocks())
        slice.insert(from->getTerminator());
  }

  bool addPoll(Instruction &poll, bool writes) {
    polls.push_back(&poll);
    if (writes)
      updates.push_back(&poll);
    const Value *address = sharedAddressOf(poll);
    return !address || isSteady(address, true);
  }

  bool visitCall(CallBase &call) {
    if (isPause(call))
      return pauses.push_back(&call), true;
    if (call.isInlineAsm())
      return call.getType()->isVoidTy() || probed;
    if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
      return intrinsic->isAssumeLikeIntrinsic() || isa<MinMaxIntrinsic>(call) || probed ||
             call.getCalledOperand()->getName().contains("fence");
    Function *callee = directCallee(call);
    if (const Function *real = wrappedBy(call) ?: callee; real && isTryLock(real->getName()))
      return addPoll(call, true);
    if (callsRuntime(call))
      return true;
    if (!callee || callee->isDeclaration() || depth == DEEPEST_CALL)
      return false;
    Region body(make_pointer_range(*callee), depth + 1);
    if (!body.isIdle())
      return false;
    if (!body.pauses.empty())
      pauses.push_back(&call);
    return body.polls.empty() || addPoll(call, !body.updates.empty());
  }

  bool visit(Instruction &instruction) {
    if (auto *call = dyn_cast<CallBase>(&instruction))
      return visitCall(*call);
    if (instruction.getType()->isFPOrFPVectorTy() || instruction.getType()->isVectorTy())
      return isa<LoadInst>(instruction) && visitLoad(cast<LoadInst>(instruction));
    if (auto *load = dyn_cast<LoadInst>(&instruction))
      return visitLoad(*load);
    if (auto *store = dyn_cast<StoreInst>(&instruction))
      return visitStore(*store);
    if (auto *update = dyn_cast<AtomicRMWInst>(&instruction))
      return (update->getOperation() == AtomicRMWInst::Xchg ||
              update->getOperation() == AtomicRMWInst::Or) &&
             addPoll(*update, true);
    if (isa<AtomicCmpXchgInst>(instruction))
      return addPoll(instruction, true);
    if (isa<BinaryOperator>(instruction) && !instruction.getType()->isIntegerTy(1))
      computes |= !isBackOff(instruction);
    return true;
  }

  bool visitLoad(LoadInst &load) {
    const Value *address = load.getPointerOperand();
    if (isToolsMemory(address) || (probed && !isSteady(address, false)) ||
        (probed && !load.isAtomic() && isa<LoadInst>(getUnderlyingObject(address))))
      return true;
    return load.isSimple() || !storedAt(address).empty() ? isSteady(address, true)
                                                         : addPoll(load, false);
  }

  bool visitStore(const StoreInst &store) const {
    const Value *address = store.getPointerOperand();
    if (probed && store.isVolatile())
      return true;
    // A callee may keep a back-off's count, or what a swap saw, in its caller's local.
    return isSteady(address, true) &&
           (localAt(address) || (depth && store.isSimple() && mayBeCallersLocal(address)));
  }

  static bool mayBeCallersLocal(const Value *address) {
    const auto *load = dyn_cast<LoadInst>(getUnderlyingObject(address));
    const Function *function = load ? load->getFunction() : nullptr;
    return function && localAt(load->getPointerOperand()) &&
           (function->getName().contains("compare_exchange") ||
            function->getName().contains("backoff"));
  }

  // Adds to a count, doubles it or takes bits of what was polled.
  bool isBackOff(const Instruction &operation) const {
    bool first = isSteady(operation.getOperand(0), true);
    bool second = isSteady(operation.getOperand(1), true);
    const auto *factor = dyn_cast<ConstantInt>(operation.getOperand(1));
    if (operation.getOpcode() == Instruction::Mul || operation.isIntDivRem())
      return (first && second) || (factor && factor->getValue().isPowerOf2());
    return first || second;
  }

  int depth;
  SmallSetVector<Instruction *, 32> code;
  DenseMap<const AllocaInst *, SmallVector<Value *, 2>> stored;
  bool probed = false; // and so its volatile accesses to the runtime's tables mean nothing
  bool computes = false;
};

// Most loops are dismissed by this alone.
bool mayPoll(const Instruction &instruction) {
  const auto *call = dyn_cast<CallBase>(&instruction);
  return instruction.isAtomic() || instruction.isVolatile() ||
         (call && !isa<IntrinsicInst>(call) && !call->getType()->isVoidTy());
}

bool isPollingLoad(const Instruction &instruction) {
  const auto *load = dyn_cast<LoadInst>(&instruction);
  return load && !load->isSimple() && !isToolsMemory(load->getPointerOperand());
}

bool onlyReads(const BasicBlock &block) {
  return all_of(block, [](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    return isa<LoadInst, FenceInst>(instruction) || !instruction.mayHaveSideEffects() ||
           (call && isPause(*call));
  });
}

// Whether a value of one pass goes into the next, other than by being handed on unchanged.
bool makesProgress(const Loop &loop) {
  SmallSetVector<std::pair<const Value *, unsigned>, 16> sources;
  for (const PHINode &phi : loop.getHeader()->phis())
    sources.insert({&phi, false});
  for (size_t i = 0; i < sources.size(); i++) {
    auto [value, isChanged] = sources[i];
    const auto *instruction = dyn_cast<Instruction>(value);
    if (!instruction || !loop.contains(instruction))
      continue;
    if (isChanged && isa<PHINode>(instruction) && instruction->getParent() == loop.getHeader())
      return true;
    for (const Value *operand : instruction->operand_values())
      sources.insert({operand, isChanged || !isa<PHINode>(instruction)});
  }
  return false;
}

// A loop whose passes are all the same can only be ended by another thread, whatever it computes.
Instruction *pollOfRepeatedPass(const Loop &loop) {
  if (!all_of(loop.blocks(), [](const BasicBlock *block) { return onlyReads(*block); }) ||
      makesProgress(loop))
    return nullptr;
  for (BasicBlock *block : loop.blocks())
    if (auto poll = find_if(*block, isPollingLoad); poll != block->end())
      return &*poll;
  return nullptr;
}

bool updatesAtomically(const Function &function, int depth) {
  return any_of(instructions(function), [&](const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    const Function *callee = call ? directCallee(*call) : nullptr;
    return isa<AtomicRMWInst>(instruction) || isa<AtomicCmpXchgInst>(instruction) ||
           (callee && depth < DEEPEST_CALL && updatesAtomically(*callee, depth + 1));
  });
}

// Nothing if the function does other work; otherwise whether it spins.
std::optional<bool> spinsIfIdle(Function &function, int depth) {
  if (function.isDeclaration() || depth == DEEPEST_CALL ||
      function.getInstructionCount() > LARGEST_SPIN)
    return std::nullopt;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (const Loop *loop : loops)
    if (auto found = sharingLoop(*loop, dominators);
        !found || found->activity != PROFPASS_ACTIVITY_SPIN)
      return std::nullopt;
  bool spins = !loops.empty();
  size_t straight = 0;
  for (Instruction &instruction : instructions(function)) {
    if (loops.getLoopFor(instruction.getParent()) || isa<IntrinsicInst>(instruction))
      continue;
    auto *call = dyn_cast<CallBase>(&instruction);
    Function *callee = call ? directCallee(*call) : nullptr;
    std::optional<bool> inner = callee ? spinsIfIdle(*callee, depth + 1) : std::nullopt;
    if (++straight > LARGEST_RETRY || (call && !inner && !isPause(*call)))
      return std::nullopt;
    spins |= inner.value_or(false);
  }
  return spins;
}

} // namespace

std::optional<SharingLoop> sharingLoop(const Loop &loop, const DominatorTree &dominators) {
  if (none_of(loop.blocks(), [](const BasicBlock *block) { return any_of(*block, mayPoll); }))
    return std::nullopt;
  Region region(loop.blocks(), 0);
  // A reader's lock also swaps what it saw, but some passes wait and do not try.
  if (Instruction *swap = loop.isInnermost() ? region.retriedSwap() : nullptr) {
    SmallVector<BasicBlock *, 4> latches;
    loop.getLoopLatches(latches);
    if (!region.rereads() || all_of(latches, [&](BasicBlock *latch) {
          return dominators.dominates(swap->getParent(), latch);
        }))
      return SharingLoop{PROFPASS_ACTIVITY_ATOMIC, swap, false, {}};
  }
  SmallVector<BasicBlock *, 4> exiting;
  loop.getExitingBlocks(exiting);
  if (Instruction *poll = region.isIdle() ? region.decidingPoll(exiting) : nullptr)
    return SharingLoop{PROFPASS_ACTIVITY_SPIN, poll, !region.updates.empty(), region.pauses};
  if (Instruction *poll = pollOfRepeatedPass(loop))
    return SharingLoop{PROFPASS_ACTIVITY_SPIN, poll, false, {}};
  return std::nullopt;
}

std::optional<SpinningPart> spinningPart(const Loop &loop) {
  BasicBlock *head = loop.getHeader();
  if (head->getParent()->hasOptNone() || none_of(*head, isPollingLoad))
    return std::nullopt;
  auto reach = [&](auto neighbours) {
    SmallSetVector<BasicBlock *, 8> found;
    found.insert(head);
    for (size_t i = 0; i < found.size(); i++)
      for (BasicBlock *block : neighbours(found[i]))
        if (loop.contains(block) && onlyReads(*block))
          found.insert(block);
    return found;
  };
  auto before = reach([](BasicBlock *block) { return predecessors(block); });
  SpinningPart part{nullptr, {}};
  copy_if(reach([](BasicBlock *block) { return successors(block); }),
          std::back_inserter(part.blocks), [&](BasicBlock *block) { return before.count(block); });
  auto isInPart = [&](BasicBlock *block) { return is_contained(part.blocks, block); };
  SmallVector<BasicBlock *, 4> toTheRest;
  for (BasicBlock *block : part.blocks)
    if (any_of(successors(block),
               [&](BasicBlock *next) { return loop.contains(next) && !isInPart(next); }))
      toTheRest.push_back(block);
  Region region(part.blocks, 0);
  if (onlyReads(*head) && any_of(predecessors(head), isInPart) && region.isIdle())
    part.poll = region.decidingPoll(toTheRest);
  return part.poll ? std::optional(part) : std::nullopt;
}

bool isAtomicUpdate(const Instruction &instruction) {
  if (isa<AtomicRMWInst>(instruction) || isa<AtomicCmpXchgInst>(instruction))
    return !isToolsMemory(instruction.getOperand(0));
  const auto *call = dyn_cast<CallBase>(&instruction);
  const Function *callee = call ? directCallee(*call) : nullptr;
  return callee &&
         startsWithAny(callee->getName(),
                       {"_ZNSt6atomicI", "_ZNSt13__atomic_baseI", "_ZNSt14__atomic_floatI",
                        "_ZNSt3__113__atomic_baseI", "_ZSt16atomic_fetch_"}) &&
         !callee->getName().contains("wait") && !callee->getName().contains("notify") &&
         updatesAtomically(*callee, 0);
}

bool onlySpins(Function &function) {
  return spinsIfIdle(function, 0).value_or(false);
}

Value *sharedAddressOf(Instruction &instruction) {
  auto *call = dyn_cast<CallBase>(&instruction);
  if (!call)
    return instruction.getOperand(0);
  // A guard, which is a local, comes before its lock.
  Value *found = nullptr;
  for (Value *argument : drop_begin(call->args(), wrappedBy(*call) ? WRAPPER_ARGUMENTS : 0))
    if (argument->getType()->isPointerTy() &&
        (!found || (localAt(found) && call->getCalledOperand()->getName().contains("lock_guard"))))
      found = argument;
  return found;
}

} // namespace pp
