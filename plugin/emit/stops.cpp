// Finds a function's places, and the user's frame for each.
#include "plugin/emit/stops.h"

#include "plugin/emit/descriptors.h"
#include "plugin/emit/weights.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/BlockFrequencyInfo.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/InstIterator.h"

namespace pp {
namespace {

constexpr StringLiteral CALL_NAME = "profpass-call";

// A function whose every path weighs less, and that has no loop, is not worth saving and restoring
// the mark.
constexpr int LEAST_WEIGHT = 40;
// Below this, LTO is likely to inline it, and its marks could then keep a loop from being
// vectorised.
constexpr int LEAST_WEIGHT_BEFORE_LTO = 100;

// Not the one that `delete` calls, which also frees the object.
bool isPlainDestructor(StringRef symbol) {
  return symbol.consume_back("D1Ev") || symbol.consume_back("D2Ev");
}

bool endsThread(const CallBase &call) {
  StringRef symbol = call.getCalledOperand()->getName();
  return symbol == "pthread_exit" || symbol == "thrd_exit";
}

bool endsInFailure(const BasicBlock &block) {
  const Instruction *end = block.getTerminator();
  const auto *last =
      dyn_cast_or_null<CallBase>(isa<UnreachableInst>(end) ? end->getPrevNode() : end);
  if (!last || !last->doesNotReturn() || endsThread(*last))
    return false;
  const auto *status = last->arg_size() ? dyn_cast<ConstantInt>(last->getArgOperand(0)) : nullptr;
  return !last->getCalledOperand()->getName().contains("exit") || (status && !status->isZero());
}

// The blocks that run with no exception, but for those that lead straight to an error.
SmallSetVector<BasicBlock *, 32> usualBlocks(Function &function) {
  SmallPtrSet<const BasicBlock *, 16> failing;
  for (const BasicBlock *block : post_order(&function))
    if (endsInFailure(*block) ||
        (!succ_empty(block) && all_of(successors(block), [&](const BasicBlock *next) {
          return failing.count(next) || next->isEHPad();
        })))
      failing.insert(block);
  SmallSetVector<BasicBlock *, 32> blocks;
  blocks.insert(&function.front());
  for (size_t i = 0; i < blocks.size(); i++)
    for (BasicBlock *next : successors(blocks[i]))
      if (!next->isEHPad() && (!failing.count(next) || failing.count(blocks[i])))
        blocks.insert(next);
  return blocks;
}

// A function that only stands in tables, as virtual ones and an interpreter's do, is often small
// and hot. But std::thread's own code is reached through one.
bool mayStartThread(const Function &function, bool isUsers) {
  if (function.hasGlobalUnnamedAddr())
    return !isUsers && function.hasAddressTaken();
  bool hasShape = function.arg_size() == 1 && function.getArg(0)->getType()->isPointerTy() &&
                  function.getReturnType()->isPointerTy() && !startsWith(function.getName(), "_ZN");
  if (hasShape && !function.hasLocalLinkage())
    return true;
  return function.hasAddressTaken() && (hasShape || any_of(function.uses(), [](const Use &use) {
                                          const auto *call = dyn_cast<CallBase>(use.getUser());
                                          return call ? !call->isCallee(&use)
                                                      : !isa<ConstantAggregate>(use.getUser());
                                        }));
}

class Finder {
public:
  Finder(Function &function, Frames &frames, Places &places, FunctionAnalysisManager &analyses)
      : function(function), analyses(analyses), frames(frames), places(places),
        blocks(usualBlocks(function)), isUsers(frames.isUsers(function.getSubprogram())),
        within(isUsers ? frames.nameOf(function.getSubprogram()) : "") {}

  std::optional<Stops> run() {
    const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    SmallVector<BasicBlock *, 32> straight(
        make_filter_range(blocks, [&](BasicBlock *block) { return !loops.getLoopFor(block); }));
    std::optional<UserFrame> whole =
        isUsers
            ? frames.resolve(DILocation::get(function.getContext(), 0, 0, function.getSubprogram()))
            : calledBackFrame(straight);
    for (Loop *loop : loops)
      visitLoop(*loop, whole, true);
    bool starts = mayStartThread(function, isUsers);
    bool calls = false;
    int weight = 0;
    for (const BasicBlock *block : blocks)
      for (const Instruction &instruction : *block) {
        weight += ownWeightOf(instruction);
        calls |= isOpenEnded(instruction);
      }
    findSteps(loops, weight);
    int path = weightWithoutProbes(function).value_or(
        heaviestPath(function, [&](BasicBlock *block) { return blocks.contains(block); }));
    stops.catches = any_of(instructions(function), [](const Instruction &instruction) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      return call && call->getCalledOperand()->getName() == "__cxa_end_catch";
    });
    // Inlining weighs all of a function, not one path.
    bool isLarge = path >= LEAST_WEIGHT && (!awaitsLto() || weight >= LEAST_WEIGHT_BEFORE_LTO);
    if (whole && (isLarge || !stops.loopHeads.empty() || !stops.threadExits.empty() ||
                  stops.catches || (starts && calls) || (isMain() && !stops.steps.empty())))
      stops.whole = numberOf(*whole);
    if (firstPlace == OUTER_PLACE && stops.threadExits.empty())
      return std::nullopt;
    for (auto &[instruction, step] : stops.steps)
      step.after = stops.placeOf(*instruction->getParent());
    if (starts)
      stops.entry = whole ? numberOf(*whole) : firstPlace;
    return std::move(stops);
  }

private:
  uint32_t numberOf(const UserFrame &frame,
                    profpass_activity activity = PROFPASS_ACTIVITY_WORKING) {
    uint32_t number = places.add(frame, within, activity);
    if (firstPlace == OUTER_PLACE)
      firstPlace = number;
    return number;
  }

  // The user's code that a library's has inlined: the line with most instructions, of the function
  // that the library calls.
  std::optional<UserFrame> calledBackFrame(ArrayRef<BasicBlock *> part) {
    MapVector<std::pair<const DIScope *, unsigned>, std::pair<const DILocation *, int>> lines;
    for (const BasicBlock *block : part)
      for (const Instruction &instruction : *block)
        for (const DILocation *at = instruction.getDebugLoc(); at && at->getInlinedAt();
             at = at->getInlinedAt())
          if (frames.isUsers(at->getScope()->getSubprogram()) &&
              !frames.isUsers(at->getInlinedAt()->getScope()->getSubprogram())) {
            auto &[location, weight] = lines[{at->getScope()->getSubprogram(), at->getLine()}];
            location = at;
            weight += weightOf(instruction);
          }
    std::pair<const DILocation *, int> best = {nullptr, 0};
    for (const auto &line : lines)
      best = line.second.second > best.second ? line.second : best;
    return frames.resolve(best.first);
  }

  // The loop's own location, or else that of the branch which closes it.
  static const DILocation *locationOf(const Loop &loop) {
    SmallVector<BasicBlock *, 4> ends;
    loop.getLoopLatches(ends);
    ends.push_back(loop.getHeader());
    for (const BasicBlock *end : ends)
      if (const MDNode *id = end->getTerminator()->getMetadata(LLVMContext::MD_loop))
        for (const Metadata *part : id->operands())
          if (const auto *location = dyn_cast_or_null<DILocation>(part))
            if (end != loop.getHeader() || loop.isLoopLatch(end))
              return location;
    for (const BasicBlock *end : ends)
      for (const Instruction &instruction : reverse(*end))
        if (instruction.getDebugLoc())
          return instruction.getDebugLoc();
    return nullptr;
  }

  std::optional<UserFrame> frameOf(const Loop &loop) {
    const DILocation *location = locationOf(loop);
    if (location && !frames.isUsers(location->getScope()->getSubprogram()))
      if (std::optional<UserFrame> inner = calledBackFrame(loop.getBlocks()))
        return inner;
    return frames.resolve(location);
  }

  // Whether a loop can be left to the place around it. Within one function of the source, that
  // only costs precision. A loop that was inlined must also be a small part of what it stands in.
  bool isIncidental(const Loop &loop, bool isInlined) {
    constexpr unsigned BUSY = 80;
    const Loop *parent = loop.getParentLoop();
    const LoopInfo &loops = analyses.getResult<LoopAnalysis>(function);
    if (isMain() && loop.getLoopDepth() <= 2)
      return false;
    auto [around, isNew] = ownSizes.try_emplace(parent);
    if (isNew)
      for (const BasicBlock *block : parent ? parent->getBlocks() : blocks.getArrayRef())
        if (loops.getLoopFor(block) == parent)
          around->second += block->sizeWithoutDebug();
    bool isBusy = around->second > BUSY;
    bool isOwnInner = parent && !isInlined;
    if (!isBusy && !isOwnInner)
      return false;
    LoopKind kind = kindOf(loop, analyses);
    return kind == LoopKind::BRIEF || (kind == LoopKind::IRREGULAR && isBusy && isOwnInner);
  }

  // An atomic or a spin is the user's own code, even inside a library's inline function.
  std::optional<UserFrame> sharingFrame(const DILocation *location) {
    std::optional<UserFrame> frame = frames.resolve(location);
    if (frame)
      frame->callee.clear();
    return frame;
  }

  bool visitSharingLoop(const Loop &loop) {
    std::optional<SharingLoop> found =
        sharingLoop(loop, analyses.getResult<DominatorTreeAnalysis>(function));
    if (!found)
      return false;
    const DILocation *location = locationOf(loop);
    if (found->activity == PROFPASS_ACTIVITY_ATOMIC || !location || !location->getLine())
      location = found->poll->getDebugLoc();
    std::optional<UserFrame> frame = sharingFrame(location);
    if (!frame)
      return false;
    uint32_t number = numberOf(*frame, found->activity);
    for (const BasicBlock *block : loop.getBlocks()) {
      stops.inLoops[block] = number;
      inSharingLoops.insert(block);
    }
    stops.sharing.push_back(
        {&loop, *found, found->acquires ? numberOf(*frame, PROFPASS_ACTIVITY_ATOMIC) : number});
    return true;
  }

  void visitSpinningPart(const Loop &loop) {
    std::optional<SpinningPart> part = spinningPart(loop);
    if (!part)
      return;
    const DILocation *location = part->poll->getParent()->getTerminator()->getDebugLoc();
    std::optional<UserFrame> frame =
        sharingFrame(location && location->getLine() ? location : locationOf(loop));
    if (!frame)
      return;
    uint32_t number = numberOf(*frame, PROFPASS_ACTIVITY_SPIN);
    for (const BasicBlock *block : part->blocks)
      stops.inLoops[block] = number;
    stops.spinningParts.push_back(*part);
  }

  // An inner loop is a place only if that tells it from another, or from its parent's function.
  void visitLoop(const Loop &loop, std::optional<UserFrame> outer, bool hasRivals) {
    if (!blocks.count(loop.getHeader()))
      return;
    stops.loopHeads.insert(loop.getHeader());
    if (visitSharingLoop(loop))
      return;
    std::optional<UserFrame> frame = frameOf(loop);
    bool isInlined = frame && outer && !isSameCode(*frame, *outer);
    if (frame && (!outer || ((hasRivals || isInlined) && !isIncidental(loop, isInlined)))) {
      uint32_t number = numberOf(*frame);
      for (const BasicBlock *block : loop.getBlocks())
        stops.inLoops[block] = number;
      outer = frame;
    }
    // Vectorised and unrolled loops leave several of one line.
    auto lineOf = [](const Loop *inner) {
      const DILocation *location = locationOf(*inner);
      return location ? location->getLine() : 0;
    };
    bool several =
        any_of(loop, [&](const Loop *inner) { return lineOf(inner) != lineOf(*loop.begin()); });
    for (const Loop *inner : loop)
      visitLoop(*inner, outer, several);
    visitSpinningPart(loop);
  }

  // Empty if it is the user's, or not worth a mark.
  std::string libraryCallee(const CallBase &call) {
    if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
      return functionBehind(*intrinsic).str();
    const auto *callee = dyn_cast<Function>(call.getCalledOperand()->stripPointerCastsAndAliases());
    if (!callee || isTrivial(callee->getName()) || isSquareRoot(call) ||
        (callee->isDeclaration() ? frames.isOwn(*callee) : frames.isUsers(callee->getSubprogram())))
      return "";
    if (startsWith(callee->getName(), "_FortranAio"))
      return "Fortran I/O";
    return frames.nameOf(*callee);
  }

  void addSharingStep(Instruction &step, profpass_activity activity) {
    if (std::optional<UserFrame> frame = sharingFrame(step.getDebugLoc()))
      stops.steps[&step] = {numberOf(*frame, activity), 0, true};
  }

  bool isReferenceCount(const Instruction &atomic) {
    const DILocation *at = atomic.getDebugLoc();
    return at && startsWithAny(frames.nameOf(at->getScope()->getSubprogram()),
                               {"__gnu_cxx::", "std::__libcpp_atomic_refcount"});
  }

  void visitStep(Instruction &step) {
    if (isAtomicUpdate(step))
      addSharingStep(step, PROFPASS_ACTIVITY_ATOMIC);
    else
      visitCall(cast<CallBase>(step));
  }

  void visitCall(CallBase &call) {
    if (endsThread(call))
      return stops.threadExits.push_back(&call);
    if (call.isMustTailCall() || call.doesNotReturn() || isa<CallBrInst>(call))
      return;
    StringRef named = call.getAttributes().getFnAttr(CALL_NAME).getValueAsString();
    std::string callee = named.empty() ? libraryCallee(call) : named.drop_front().str();
    std::optional<UserFrame> frame =
        callee.empty() ? std::nullopt : frames.resolve(call.getDebugLoc());
    if (!frame || mayBeTailCall(call) || (named.empty() && mayYetBeVectorised(call)))
      return;
    if (Function *body = call.getCalledFunction(); named.empty() && body && onlySpins(*body))
      return addSharingStep(call, PROFPASS_ACTIVITY_SPIN);
    if (!named.empty() || frame->callee.empty())
      frame->callee = callee;
    // One name lets a whole statement of insertions share one mark.
    if (startsWithAny(frame->callee, {"std::operator<<", "std::ostream::operator<<"}))
      frame->callee = "std::operator<<";
    auto activity = static_cast<profpass_activity>(named.empty() ? 0 : named.front() - '0');
    stops.steps[&call] = {numberOf(*frame, activity), 0, false};
  }

  bool isMain() const { return function.getName() == "main"; }

  bool awaitsLto() const { return function.getParent()->getModuleFlag("EnableSplitLTOUnit"); }

  // LTO may inline what another file defines, or widen a mathematical function, once the marks
  // stand. A call with no arguments or many is hardly of that kind.
  bool mayYetBeVectorised(const CallBase &call) const {
    constexpr unsigned MANY = 6;
    const Loop *loop = analyses.getResult<LoopAnalysis>(function).getLoopFor(call.getParent());
    if (!awaitsLto() || !call.arg_size() || call.arg_size() >= MANY ||
        (loop ? !loop->isInnermost() : !call.getType()->isFloatingPointTy()))
      return false;
    return call.getType()->isFloatingPointTy() ||
           !(isa<IntrinsicInst>(call) || isOfCLibrary(call.getCalledOperand()->getName()));
  }

  // A chain of tail calls may lead through any function but the C library's and the catalogue's.
  bool mayBeTailCall(const CallBase &call) const {
    if (!isa<CallInst>(call) || !cast<CallInst>(call).isTailCall() || isa<IntrinsicInst>(call) ||
        call.hasFnAttr(END_OF_CHAIN) || isOfCLibrary(call.getCalledOperand()->getName()))
      return false;
    const Instruction *next = call.getNextNode();
    for (int steps = 0; steps < 32 && !isa<ReturnInst>(next); steps++) {
      const BasicBlock *after =
          isa<BranchInst>(next) ? next->getParent()->getSingleSuccessor() : nullptr;
      if (!after && (next->isTerminator() || weightOf(*next)))
        return false;
      next = after ? &after->front() : next->getNextNode();
    }
    return isa<ReturnInst>(next);
  }

  // Routine calls and reference counts would double the size of some code. They are places in a
  // loop that has few, and elsewhere as far as the function's size allows, the likeliest first.
  void findSteps(const LoopInfo &loops, int weight) {
    constexpr unsigned FEW = 4;
    constexpr int WEIGHT_PER_CALL = 400;
    SmallVector<Instruction *, 16> routine;
    DenseMap<const Loop *, unsigned> inLoop;
    for (BasicBlock *block : blocks) {
      if (inSharingLoops.count(block))
        continue;
      for (Instruction &instruction : *block) {
        auto *call = dyn_cast<CallBase>(&instruction);
        if (!call && !isAtomicUpdate(instruction))
          continue;
        if (call ? call->hasFnAttr(CALL_NAME) || !isRoutine(*call)
                 : !isReferenceCount(instruction)) {
          visitStep(instruction);
        } else if (!call || !libraryCallee(*call).empty()) {
          routine.push_back(&instruction);
          inLoop[loops.getLoopFor(block)]++;
        }
      }
    }
    if (routine.empty() || (loops.empty() && isPlainDestructor(function.getName())))
      return;
    const BlockFrequencyInfo &frequencies = analyses.getResult<BlockFrequencyAnalysis>(function);
    // Most clean-ups find nothing to free.
    auto frequencyOf = [&](const Instruction *step) {
      const auto *call = dyn_cast<CallBase>(step);
      bool frees = call && startsWith(call->getCalledOperand()->getName(), "_Zd") &&
                   !loops.getLoopFor(step->getParent());
      return frequencies.getBlockFreq(step->getParent()).getFrequency() / (frees ? 2 : 1);
    };
    stable_sort(routine, [&](auto *first, auto *second) {
      return frequencyOf(first) > frequencyOf(second);
    });
    uint64_t calls = frequencies.getBlockFreq(&function.front()).getFrequency();
    size_t most = stops.steps.size() + 1 + weight / WEIGHT_PER_CALL;
    for (Instruction *step : routine) {
      const Loop *loop = loops.getLoopFor(step->getParent());
      if ((loop && inLoop[loop] <= FEW && frequencyOf(step) >= calls) ||
          (stops.steps.size() < most && frequencyOf(step) >= calls / 4))
        visitStep(*step);
    }
  }

  Function &function;
  FunctionAnalysisManager &analyses;
  Frames &frames;
  Places &places;
  SmallSetVector<BasicBlock *, 32> blocks;
  SmallPtrSet<const BasicBlock *, 8> inSharingLoops;
  DenseMap<const Loop *, unsigned> ownSizes; // without inner loops; null stands for the function
  bool isUsers;
  std::string within;
  uint32_t firstPlace = OUTER_PLACE;
  Stops stops;
};

} // namespace

std::optional<Stops> findStops(Function &function, Frames &frames, Places &places,
                               FunctionAnalysisManager &analyses) {
  if (function.isDeclarationForLinker() || !function.getSubprogram() ||
      function.hasFnAttribute(Attribute::Naked) || function.hasFnAttribute(Attribute::NoProfile) ||
      function.isPresplitCoroutine() || function.getCallingConv() == CallingConv::X86_INTR)
    return std::nullopt;
  return Finder(function, frames, places, analyses).run();
}

void nameCall(CallBase &call, StringRef name, profpass_activity activity) {
  call.addFnAttr(
      Attribute::get(call.getContext(), CALL_NAME, static_cast<char>('0' + activity) + name.str()));
}

} // namespace pp
