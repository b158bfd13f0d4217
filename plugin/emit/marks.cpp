// Places marks once optimisation is over, so that they change no result and hinder no loop:
//
//   saved = marks.place
//   marks.place = function        loop: marks.place = loop; for (...) {...}; marks.place = function
//   ...                           call: marks.place = call; malloc(n);       marks.place = function
//   marks.place = saved; return
//
// An atomic is marked like a call and a spin like a loop, each after a store of its address.
//
// Then those that say little are pruned. A small function has none but around its calls into a
// library, and its own time is its caller's.
#include "plugin/emit/marks.h"

#include "plugin/emit/descriptors.h"
#include "plugin/emit/exits.h"
#include "plugin/emit/places.h"
#include "plugin/emit/pruning.h"
#include "plugin/emit/resolvers.h"
#include "plugin/emit/stops.h"
#include "plugin/emit/weights.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace pp {
namespace {

bool isSkippedByReturn(const Instruction &instruction) {
  return isa<PHINode>(instruction) || isa<BitCastInst>(instruction) ||
         isa<ExtractValueInst>(instruction) || isa<InsertValueInst>(instruction) ||
         (isa<IntrinsicInst>(instruction) &&
          cast<IntrinsicInst>(instruction).isAssumeLikeIntrinsic());
}

// The tail call that stands just before a block's end, if there is one.
CallInst *tailCallOf(BasicBlock &block) {
  Instruction *last = block.getTerminator()->getPrevNode();
  while (last && (isSkippedByReturn(*last) || isa<TruncInst>(last)))
    last = last->getPrevNode();
  auto *call = dyn_cast_or_null<CallInst>(last);
  return call && call->isTailCall() ? call : nullptr;
}

// Replaces the branch to `end`, which only returns, by a copy of it.
void copyIntoPredecessor(BasicBlock &end, BasicBlock &from) {
  ValueToValueMapTy copies;
  from.getTerminator()->eraseFromParent();
  Builder builder(&from);
  for (Instruction &instruction : end) {
    if (auto *phi = dyn_cast<PHINode>(&instruction)) {
      copies[phi] = phi->removeIncomingValue(&from, false);
    } else if (!isa<DbgInfoIntrinsic>(instruction)) {
      Instruction *copy = builder.Insert(instruction.clone());
      RemapInstruction(copy, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
      copies[&instruction] = copy;
    }
  }
}

// Gives each tail call a return of its own, as the code generator would have.
void separateTailCalls(Function &function, const Stops &stops) {
  auto isBare = [](BasicBlock &block) {
    return all_of(make_range(block.begin(), block.getTerminator()->getIterator()),
                  isSkippedByReturn);
  };
  auto jumpsTo = [](BasicBlock *from) {
    return isa<BranchInst>(from->getTerminator()) && from->getSingleSuccessor();
  };
  auto endsInTailCall = [&](BasicBlock *from) {
    CallInst *call = tailCallOf(*from);
    return jumpsTo(from) && call && !stops.steps.count(call);
  };
  SmallVector<BasicBlock *, 8> ends;
  for (BasicBlock &block : function)
    if (isa<ReturnInst>(block.getTerminator()) && isBare(block))
      ends.push_back(&block);
  while (!ends.empty()) {
    BasicBlock *end = ends.pop_back_val();
    for (BasicBlock *from : SmallVector<BasicBlock *, 8>(predecessors(end))) {
      bool onTheWay = jumpsTo(from) && isBare(*from) && any_of(predecessors(from), endsInTailCall);
      if (onTheWay)
        ends.push_back(from);
      if (onTheWay || endsInTailCall(from))
        copyIntoPredecessor(*end, *from);
    }
    if (pred_empty(end) && !end->isEntryBlock() && !end->hasAddressTaken())
      DeleteDeadBlock(end);
  }
}

class Marker {
public:
  Marker(Function &function, const Stops &stops, const Places &places)
      : function(function), stops(stops), places(places), builder(function.getContext()),
        onX86(isForX86(*function.getParent())) {}

  // Returns the stores of places' numbers.
  SmallVector<StoreInst *, 16> run() {
    separateTailCalls(function, stops);
    Instruction *start = gatherAllocas(function);
    moveTo(start);
    saved =
        builder.CreateLoad(builder.getInt32Ty(), address(offsetof(profpass_marks, place)), true);
    if (stops.whole != OUTER_PLACE)
      mark(start, stops.whole, SLACK);
    markEdges();
    markSteps();
    markReturns();
    prune(*saved, marks, places);
    SmallVector<StoreInst *, 16> numbers;
    for (Instruction &instruction : instructions(function))
      if (marks.count(&instruction) && instruction.getOperand(0) != saved)
        numbers.push_back(cast<StoreInst>(&instruction));
    if (stops.entry != OUTER_PLACE)
      numbers.push_back(noteEntry());
    else if (stops.whole == OUTER_PLACE)
      saveLate();
    return numbers;
  }

  // The percentage of the function's time that its marks take. A loop that has none and makes no
  // call may turn any number of times, so the marks beside it count for nothing.
  uint32_t cost(const LoopInfo &loops) const {
    constexpr unsigned TURN_BITS = 3, DEEPEST = 8;
    constexpr uint64_t MARK_WEIGHT = 3; // with its share of saving a register
    SmallPtrSet<const Loop *, 8> busy;
    uint64_t own = 0;
    uint64_t all = 1;
    for (const BasicBlock &block : function) {
      if (block.isEHPad() || isa<UnreachableInst>(block.getTerminator()))
        continue;
      unsigned bits = TURN_BITS * std::min(loops.getLoopDepth(&block), DEEPEST);
      for (const Instruction &instruction : block) {
        bool isOurs = marks.count(&instruction) || &instruction == saved;
        uint64_t weight = (isOurs ? MARK_WEIGHT : ownWeightOf(instruction)) << bits;
        own += isOurs ? weight : 0;
        all += weight;
        if (isOurs || isOpenEnded(instruction))
          busy.insert(loops.getLoopFor(&block));
      }
    }
    auto isPlain = [&](const Loop *loop) { return loop->isInnermost() && !busy.count(loop); };
    return any_of(loops.getLoopsInPreorder(), isPlain) ? 0 : 100 * own / all;
  }

private:
  void moveTo(Instruction *before) { builder.SetInsertPoint(before); }

  Value *address(unsigned offset) {
    if (onX86)
      return builder.CreateIntToPtr(builder.getInt64(PROFPASS_MARKS_X86_64 + offset),
                                    pointerTo(builder.getInt32Ty(), X86_FS_SEGMENT));
    return builder.CreateIntToPtr(
        builder.CreateAdd(aarch64ThreadPointer(builder),
                          builder.getInt64(PROFPASS_MARKS_AARCH64 + offset)),
        pointerTo(builder.getInt32Ty()));
  }

  StoreInst *store(Instruction *before, Value *value) {
    moveTo(before);
    return builder.CreateStore(value, address(offsetof(profpass_marks, place)), true);
  }

  void share(Instruction *before, Value *shared) {
    if (!onX86)
      return;
    moveTo(before);
    Type *word = builder.getInt64Ty();
    Value *slot = address(PROFPASS_SHARED_WORD_X86_64 - PROFPASS_MARKS_X86_64);
    builder.CreateStore(
        shared ? builder.CreatePtrToInt(shared, word) : builder.getInt64(0),
        builder.CreatePointerCast(slot, pointerTo(word, slot->getType()->getPointerAddressSpace())),
        true);
  }

  void mark(Instruction *before, uint32_t place, int slack) {
    marks[store(before, place == OUTER_PLACE ? cast<Value>(saved) : builder.getInt32(place))] =
        slack;
  }

  // What runs last on the way from one block to a loop's head.
  static Instruction *edgeInto(BasicBlock *head, BasicBlock *from) {
    BasicBlock *edge =
        from->getSingleSuccessor() ? from
        : isa<IndirectBrInst>(from->getTerminator()) || isa<CallBrInst>(from->getTerminator())
            ? nullptr
            : SplitBlockPredecessors(head, {from}, "");
    return edge ? edge->getTerminator() : firstInsertionPoint(head);
  }

  struct Edge {
    BasicBlock *from, *head;
    uint32_t place;
    int slack;
    std::optional<Value *> shared;
  };

  static SmallSetVector<BasicBlock *, 4> waysInto(BasicBlock *block) {
    return {pred_begin(block), pred_end(block)};
  }

  void markSharingLoop(const Stops::Sharing &sharing, SmallVectorImpl<Edge> &edges) {
    const Loop &loop = *sharing.loop;
    uint32_t place = stops.placeOf(*loop.getHeader());
    std::optional<Value *> shared = sharedAddressOf(*sharing.found.poll);
    if (*shared && !loop.isLoopInvariant(*shared))
      share(sharing.found.poll, *std::exchange(shared, std::nullopt));
    for (BasicBlock *from : waysInto(loop.getHeader()))
      if (!loop.contains(from))
        edges.push_back({from, loop.getHeader(), sharing.first, NEVER_PRUNED, shared});
    if (sharing.first == place)
      return;
    for (Instruction *pause : sharing.found.pauses)
      mark(pause, place, NEVER_PRUNED);
    for (const Loop *inner : loop.getLoopsInPreorder())
      for (BasicBlock *from : waysInto(inner->getHeader()))
        if (inner->contains(from))
          edges.push_back({from, inner->getHeader(), place, NEVER_PRUNED, std::nullopt});
  }

  void markEdges() {
    SmallVector<Edge, 8> edges;
    SmallPtrSet<const BasicBlock *, 8> shares;
    for (const Stops::Sharing &sharing : stops.sharing) {
      markSharingLoop(sharing, edges);
      shares.insert(sharing.loop->block_begin(), sharing.loop->block_end());
    }
    SmallPtrSet<const BasicBlock *, 8> spins;
    for (const SpinningPart &part : stops.spinningParts) {
      share(part.poll, sharedAddressOf(*part.poll));
      spins.insert(part.blocks.begin(), part.blocks.end());
    }
    for (BasicBlock &block : function) {
      if (shares.count(&block))
        continue;
      uint32_t place = stops.placeOf(block);
      auto differs = [&](BasicBlock *from) { return stops.placeOf(*from) != place; };
      auto isSharing = [&](BasicBlock *from) { return shares.count(from) || spins.count(from); };
      int slack = spins.count(&block)                       ? NEVER_PRUNED
                  : any_of(predecessors(&block), isSharing) ? SLACK_AFTER_SHARING
                                                            : SLACK;
      if (block.isLandingPad()
              ? block.getLandingPadInst()->getNumClauses() && stops.catches
              : !stops.loopHeads.count(&block) && any_of(predecessors(&block), differs))
        mark(firstInsertionPoint(&block), place, slack);
      else if (stops.loopHeads.count(&block))
        for (BasicBlock *from : waysInto(&block))
          if (differs(from))
            edges.push_back({from, &block, place, slack, std::nullopt});
    }
    for (const Edge &edge : edges) {
      Instruction *before = edgeInto(edge.head, edge.from);
      if (edge.shared)
        share(before, *edge.shared);
      mark(before, edge.place, edge.slack);
    }
  }

  void markSteps() {
    for (auto [instruction, step] : stops.steps) {
      auto *call = dyn_cast<CallBase>(instruction);
      if (step.shares)
        share(instruction, sharedAddressOf(*instruction));
      mark(instruction, step.place, NEVER_PRUNED);
      if (auto *plain = dyn_cast<CallInst>(instruction))
        plain->setTailCallKind(CallInst::TCK_None);
      mark(call ? afterReturn(*call) : instruction->getNextNode(), step.after,
           step.shares ? SLACK_AFTER_SHARING : SLACK);
    }
    // glibc gives a finished thread's control block to a later thread.
    for (CallBase *call : stops.threadExits)
      store(call, builder.getInt32(0));
  }

  void markReturns() {
    for (BasicBlock &block : function) {
      CallInst *call = tailCallOf(block);
      if (isa<ReturnInst>(block.getTerminator()))
        mark(call ?: block.getTerminator(), OUTER_PLACE, NEVER_PRUNED);
    }
  }

  // A way through the function that has no mark then costs nothing. In a cycle, the load could
  // follow a mark.
  void saveLate() {
    DominatorTree dominators(function);
    BasicBlock *first = nullptr;
    for (BasicBlock &block : function)
      if (dominators.isReachableFromEntry(&block) &&
          any_of(block, [&](const Instruction &each) { return marks.count(&each); }))
        first = dominators.findNearestCommonDominator(first ?: &block, &block);
    if (!onX86 || !first || first->isEntryBlock() || function.callsFunctionThatReturnsTwice())
      return;
    SmallVector<BasicBlock *, 32> next(successors(first));
    if (next.empty() || !isPotentiallyReachableFromMany(next, first, nullptr))
      saved->moveBefore(*first, first->getFirstInsertionPt());
  }

  StoreInst *noteEntry() {
    Instruction *next = saved->getNextNode();
    moveTo(next);
    moveTo(insertIf(builder.CreateIsNull(saved), next));
    return builder.CreateStore(builder.getInt32(stops.entry),
                               address(offsetof(profpass_marks, entry)), true);
  }

  Function &function;
  const Stops &stops;
  const Places &places;
  Builder builder;
  bool onX86;
  LoadInst *saved = nullptr;
  Marks marks;
};

} // namespace

Constant *placeMarks(Module &module, Frames &frames, FunctionAnalysisManager &analyses) {
  Places places;
  std::vector<StoreInst *> numbers;
  DenseSet<const Function *> early = protectResolvers(module);
  for (Function &function : module) {
    std::optional<Stops> stops =
        early.count(&function) ? std::nullopt : findStops(function, frames, places, analyses);
    if (!stops)
      continue;
    const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    Marker marker(function, *stops, places);
    SmallVector<StoreInst *, 16> stores = marker.run();
    uint32_t cost = marker.cost(loops);
    for (const StoreInst *store : stores)
      places.setCost(*store, cost);
    append_range(numbers, stores);
  }
  return numbers.empty() ? nullptr : places.emit(module, frames.directories, numbers);
}

} // namespace pp
