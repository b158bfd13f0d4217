// Turns probes into counts, and many counts into few:
//
//   for (i = 0; i < n; i++) { count(x, 1); count(x, 1); ... }   ->   for (...) { turns++; ... }
//                                                                   count(x, 2 * turns);
//
// A barrier is a call that could end the program, fork, pause or report. All counts are brought up
// to date before it.
#include "plugin/emit/counts.h"

#include "plugin/emit/bodies.h"
#include "plugin/emit/placeholders.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

namespace pp {
namespace {

constexpr StringLiteral MAY_ONLY_COUNT = "profpass-may-only-count";
enum { SITE, SLOT, CALLS };

// The optimiser may move the program's own code past it, but neither drops nor repeats it.
void placeCount(Builder &builder, const CallInst &like, Value *calls) {
  CallInst *count = placeholder(builder, COUNT, builder.getVoidTy(),
                                {like.getArgOperand(SITE), like.getArgOperand(SLOT), calls});
  count->setDebugLoc(like.getDebugLoc());
  // Most end up merged or outside the loop, so they must not keep their function from being
  // inlined.
  count->addFnAttr(Attribute::get(builder.getContext(), "call-inline-cost", "0"));
  Function &declaration = *count->getCalledFunction();
  declaration.setOnlyAccessesInaccessibleMemory();
  declaration.setWillReturn();
  declaration.setNoSync();
  declaration.setDoesNotFreeMemory();
  declaration.addFnAttr(Attribute::NoMerge);
}

class Gatherer {
public:
  Gatherer(Function &function, FunctionAnalysisManager &analyses)
      : function(function), loops(analyses.getResult<LoopAnalysis>(function)),
        dominators(analyses.getResult<DominatorTreeAnalysis>(function)),
        evolution(analyses.getResult<ScalarEvolutionAnalysis>(function)),
        frequencies(analyses.getResult<BlockFrequencyAnalysis>(function)) {}

  void run() {
    addNeighbours();
    MapVector<Loop *, SmallVector<CallInst *, 8>> moves;
    for (CallInst *count : callsTo(function, COUNT)) {
      Loop *outermost = nullptr;
      for (Loop *loop = loops.getLoopFor(count->getParent()); loop && mayLeave(*count, *loop);
           loop = loop->getParentLoop())
        outermost = loop;
      if (outermost)
        moves[outermost].push_back(count);
    }
    for (auto &[loop, counts] : moves)
      hoist(*loop, counts);
    if (!sums.empty())
      PromoteMemToReg(sums, dominators);
    addNeighbours();
  }

private:
  struct Contents {
    SmallVector<const CallInst *, 4> enters;
    SmallVector<Instruction *, 4> barriers;
  };

  bool isBarrier(const Instruction &instruction) {
    const auto *call = dyn_cast<CallBase>(&instruction);
    if (!call || isProbe(*call))
      return false;
    const Function *callee = call->getCalledFunction();
    if (!callee || callee->isInterposable())
      return true;
    if (callee->isDeclaration())
      return !call->hasFnAttr(Attribute::WillReturn) || !call->doesNotThrow();
    if (hasBarrier.try_emplace(callee, true).second) {
      bool has = any_of(instructions(*callee), [&](auto &each) { return isBarrier(each); });
      hasBarrier[callee] = has;
    }
    return hasBarrier[callee];
  }

  // The later count takes the earlier one's calls.
  void addNeighbours() {
    for (BasicBlock &block : function) {
      DenseMap<const Value *, CallInst *> latest;
      for (Instruction &instruction : block) {
        if (isEnter(instruction) || isLeave(instruction) || isBarrier(instruction))
          latest.clear();
        if (!isCallTo(instruction, COUNT))
          continue;
        auto *count = cast<CallInst>(&instruction);
        if (CallInst *earlier = std::exchange(latest[count->getArgOperand(SITE)], count)) {
          count->setArgOperand(CALLS, Builder(count).CreateAdd(earlier->getArgOperand(CALLS),
                                                               count->getArgOperand(CALLS)));
          earlier->eraseFromParent();
        }
      }
    }
  }

  // Whether the same calls are open there as around the loop.
  bool isOutermost(const Instruction *at, const Contents &contents) const {
    auto comesFirst = [&](const User *probe) {
      return dominators.dominates(cast<Instruction>(probe), at);
    };
    return none_of(contents.enters, [&](const CallInst *enter) {
      return comesFirst(enter) && none_of(enter->users(), comesFirst);
    });
  }

  // False for a probe whose other half may lie outside the loop.
  static bool isWholeIn(const Loop &loop, const Instruction &instruction) {
    auto isInside = [&](const Value *value) {
      const auto *probe = dyn_cast<Instruction>(value);
      return probe && isProbe(*probe) && loop.contains(probe);
    };
    return isEnter(instruction) ? all_of(instruction.users(), isInside)
                                : !isLeave(instruction) || isInside(instruction.getOperand(0));
  }

  // Nothing unless the loop ends, and seldom has to bring its counts up to date.
  std::optional<Contents> contentsOf(const Loop &loop) {
    constexpr size_t MOST_BARRIERS = 8;
    constexpr uint64_t TURNS_PER_BARRIER = 4;
    if (isa<SCEVCouldNotCompute>(evolution.getSymbolicMaxBackedgeTakenCount(&loop)))
      return std::nullopt;
    Contents contents;
    SmallVector<const Instruction *, 8> stops;
    uint64_t often = frequencies.getBlockFreq(loop.getHeader()).getFrequency() / TURNS_PER_BARRIER;
    for (BasicBlock *block : loop.getBlocks()) {
      if (!isa<BranchInst, SwitchInst>(block->getTerminator()))
        return std::nullopt;
      if (loop.isLoopExiting(block))
        stops.push_back(block->getTerminator());
      for (Instruction &instruction : *block) {
        if (isEnter(instruction))
          contents.enters.push_back(cast<CallInst>(&instruction));
        if (!isWholeIn(loop, instruction))
          return std::nullopt;
        if (!isBarrier(instruction))
          continue;
        contents.barriers.push_back(&instruction);
        stops.push_back(&instruction);
        if (contents.barriers.size() > MOST_BARRIERS ||
            frequencies.getBlockFreq(block).getFrequency() > often)
          return std::nullopt;
      }
    }
    if (!all_of(stops, [&](const Instruction *stop) { return isOutermost(stop, contents); }))
      return std::nullopt;
    return contents;
  }

  bool mayLeave(const CallInst &count, const Loop &loop) {
    auto [known, isNew] = judged.try_emplace(&loop);
    if (isNew)
      known->second = contentsOf(loop);
    const std::optional<Contents> &contents = known->second;
    return contents && isa<Constant>(count.getArgOperand(SITE)) &&
           isa<Constant>(count.getArgOperand(SLOT)) && isOutermost(&count, *contents);
  }

  // A variable that `amount` is added to at `at`. It is 0 as the loop begins, and after a barrier.
  AllocaInst *addUp(Instruction &at, Value *amount, const Loop &loop,
                    ArrayRef<Instruction *> barriers) {
    Builder builder(&function.front(), function.front().begin());
    builder.SetCurrentDebugLocation(DebugLoc());
    AllocaInst *sum = sums.emplace_back(builder.CreateAlloca(builder.getInt64Ty()));
    Builder(loop.getLoopPreheader()->getTerminator()).CreateStore(builder.getInt64(0), sum);
    for (Instruction *barrier : barriers)
      Builder(barrier->getNextNode()).CreateStore(builder.getInt64(0), sum);
    builder.SetInsertPoint(&at);
    builder.CreateStore(builder.CreateAdd(builder.CreateLoad(builder.getInt64Ty(), sum), amount),
                        sum);
    return sum;
  }

  // Counts of a fixed size share the turns of their stretch of code.
  void hoist(Loop &loop, ArrayRef<CallInst *> counts) {
    if (!loop.getLoopPreheader() &&
        !InsertPreheaderForLoop(&loop, &dominators, &loops, nullptr, false))
      return;
    formDedicatedExitBlocks(&loop, &dominators, &loops, nullptr, false);
    SmallVector<Instruction *, 4> barriers = judged[&loop].value_or(Contents()).barriers;
    SmallVector<Instruction *, 4> ends = barriers;
    SmallPtrSet<const BasicBlock *, 4> interrupted;
    for (const Instruction *barrier : barriers)
      interrupted.insert(barrier->getParent());
    SmallVector<BasicBlock *, 4> exits;
    loop.getUniqueExitBlocks(exits);
    append_range(ends, map_range(exits, firstInsertionPoint));
    Value *one = Builder(function.getContext()).getInt64(1);
    DenseMap<const BasicBlock *, AllocaInst *> turns;
    for (CallInst *count : counts) {
      Value *calls = count->getArgOperand(CALLS);
      bool shares = isa<Constant>(calls) && !interrupted.count(count->getParent());
      AllocaInst *own = nullptr;
      AllocaInst *&sum = shares ? turns[count->getParent()] : own;
      if (!sum)
        sum = addUp(*count, shares ? one : calls, loop, barriers);
      for (Instruction *end : ends) {
        Builder builder(end);
        Value *total = builder.CreateLoad(one->getType(), sum);
        placeCount(builder, *count,
                   shares && calls != one ? builder.CreateMul(total, calls) : total);
      }
    }
    for (CallInst *count : counts)
      count->eraseFromParent();
  }

  Function &function;
  LoopInfo &loops;
  DominatorTree &dominators;
  ScalarEvolution &evolution;
  const BlockFrequencyInfo &frequencies;
  DenseMap<const Function *, bool> hasBarrier;
  DenseMap<const Loop *, std::optional<Contents>> judged;
  SmallVector<AllocaInst *, 8> sums;
};

} // namespace

void allowCountAlone(CallInst &enter) {
  enter.addFnAttr(Attribute::get(enter.getContext(), MAY_ONLY_COUNT));
}

bool reduceToCounts(Function &function) {
  bool changed = false;
  for (CallInst *enter : callsTo(function, COUNTED_ENTER)) {
    if (!enter->hasFnAttr(MAY_ONLY_COUNT) || !isTooShortToTime(*enter))
      continue;
    Builder builder(enter);
    placeCount(builder, *enter, builder.getInt64(1));
    for (User *leave : make_early_inc_range(enter->users()))
      cast<Instruction>(leave)->eraseFromParent();
    enter->eraseFromParent();
    changed = true;
  }
  return changed;
}

bool gatherCounts(Function &function, FunctionAnalysisManager &analyses) {
  if (callsTo(function, COUNT).empty())
    return false;
  Gatherer(function, analyses).run();
  return true;
}

} // namespace pp
