// Gives back the tail calls that only probes stand after:
//
//   result = callee(); leave(entry); return result
//
// gets a second way, which profpass/abi.h spells out, where the leave comes first. LLVM's own pass
// then makes that a jump or a loop, as it would have in a plain build.
#include "plugin/emit/tails.h"

#include "plugin/emit/descriptors.h"
#include "plugin/emit/endings.h"
#include "plugin/emit/placeholders.h"

#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/CallGraph.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Scalar/TailRecursionElimination.h"

namespace pp {
namespace {

// For arguments on x86-64.
constexpr unsigned INTEGER_REGISTERS = 6;
constexpr unsigned FLOAT_REGISTERS = 8;

bool mayLeadBack(const CallBase &call, const TargetLibraryInfo &library) {
  const auto *plain = dyn_cast<CallInst>(&call);
  const Function *callee = call.getCalledFunction();
  LibFunc known{};
  if ((plain && plain->isNoTailCall()) || isa<CallBrInst>(call) || call.isInlineAsm() ||
      call.cannotDuplicate() || call.hasFnAttr(END_OF_CHAIN) ||
      call.hasFnAttr(Attribute::NoRecurse) ||
      (callee &&
       (callee->isIntrinsic() || (callee->isDeclaration() && library.getLibFunc(*callee, known)))))
    return false;
  for (unsigned i = 0; i < call.arg_size(); i++)
    if (!call.isByValArgument(i) && isa<AllocaInst>(getUnderlyingObject(call.getArgOperand(i))))
      return false;
  return true;
}

// At least as many bytes as x86-64 pushes for the call. AArch64 pushes none.
uint64_t pushedBytes(const CallBase &call) {
  const DataLayout &layout = call.getModule()->getDataLayout();
  unsigned integers = 0;
  unsigned floats = 0;
  uint64_t bytes = 0;
  for (unsigned i = 0; i < call.arg_size(); i++) {
    bool copied = call.isByValArgument(i);
    Type *type = copied ? call.getParamByValType(i) : call.getArgOperand(i)->getType();
    uint64_t words = divideCeil(layout.getTypeAllocSize(type).getKnownMinValue(), 8);
    bool inRegister = type->isIntOrPtrTy() ? (integers += words) <= INTEGER_REGISTERS
                                           : words == 1 && ++floats <= FLOAT_REGISTERS;
    if (copied || !inRegister)
      bytes += words == 1 ? 8 : 8 * (words + 1); // with room for alignment
  }
  return alignTo(bytes, 16);
}

// The stack pointer just before the call of the machine function that this code ends up in.
Value *firstStackPointer(Builder &builder) {
  if (Triple(builder.GetInsertBlock()->getModule()->getTargetTriple()).isX86())
    return builder.CreateConstGEP1_64(builder.getInt8Ty(), frameAddress(builder), sizeof(uint64_t));
  return builder.CreateIntrinsic(Intrinsic::sponentry, {bytePointer(builder.getContext())}, {});
}

class SecondWay {
public:
  SecondWay(const Ending &ending, bool readsAhead, SmallVectorImpl<Value *> &slots)
      : ending(ending), call(*ending.call), function(*call.getFunction()),
        builder(call.getContext()), readsAhead(readsAhead), slots(slots) {}

  void add() {
    BasicBlock *head = call.getParent();
    keep = head->splitBasicBlock(&call, "profpass.keep");
    head->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(head);
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    BasicBlock *ask = newBlock("profpass.ask");
    PHINode *token = PHINode::Create(builder.getInt64Ty(), 2, "", ask);
    PHINode *outer = PHINode::Create(builder.getInt64Ty(), 2, "", ask);

    // The outermost call that is recorded speaks for those inside it.
    for (CallInst *leave : reverse(ending.leaves)) {
      auto [itsToken, itsOuter] = partsOfEntry(builder, *leave, copyOf(leave->getOperand(0)));
      BasicBlock *unrecorded = newBlock();
      goOnUnless(builder.CreateIsNull(itsToken), unrecorded, EVEN);
      if (!isa<Constant>(itsOuter) && suitsInlineProbes(function))
        keepUnlessDeep(itsToken, itsOuter);
      token->addIncoming(itsToken, builder.GetInsertBlock());
      outer->addIncoming(itsOuter, builder.GetInsertBlock());
      builder.CreateBr(ask);
      builder.SetInsertPoint(unrecorded);
    }
    BasicBlock *jump = newBlock("profpass.jump");
    builder.CreateBr(jump);
    builder.SetInsertPoint(jump);
    CallInst *copy = callAndReturn();
    builder.SetInsertPoint(ask);
    askAndLeave(token, outer, *copy);
  }

private:
  static constexpr unsigned EVEN = 1;
  static constexpr unsigned NEARLY_ALWAYS = 2000;

  BasicBlock *newBlock(const Twine &name = "") {
    return BasicBlock::Create(call.getContext(), name, &function, keep);
  }

  // The odds are those of `target`, against two.
  void goOnUnless(Value *condition, BasicBlock *target, unsigned odds) {
    BasicBlock *next = newBlock();
    builder.CreateCondBr(condition, target, next,
                         MDBuilder(call.getContext()).createBranchWeights(odds, 2));
    builder.SetInsertPoint(next);
  }

  void keepUnlessDeep(Value *token, Value *outer) {
    Type *pointer = bytePointer(call.getContext());
    Type *word = builder.getInt64Ty();
    Value *counted = builder.CreateIsNull(builder.CreateAnd(token, PROFPASS_TOKEN_TIMED));
    Value *node = builder.CreateIntToPtr(builder.CreateSelect(counted, token, outer), pointer);
    Value *flags = loadField(builder, builder.getInt32Ty(), node, offsetof(profpass_node, flags));
    goOnUnless(builder.CreateIsNull(builder.CreateAnd(flags, PROFPASS_NODE_RECURSIVE)), keep, 8);
    Value *outermost = loadField(builder, pointer, node, offsetof(profpass_whole_node, outermost));
    Value *depth =
        builder.CreateSub(loadField(builder, word, outermost, offsetof(profpass_node, frame), true),
                          builder.CreatePtrToInt(frameAddress(builder), word));
    goOnUnless(builder.CreateICmpULT(depth, builder.getInt64(PROFPASS_SHALLOW)), keep,
               NEARLY_ALWAYS);
  }

  // Stores a value that is needed after calls into the runtime. Left to itself, LLVM would hold it
  // in a register that the function must then save on every way.
  Value *setAside(Value *value) {
    if (slotsUsed == slots.size())
      slots.push_back(Builder(&function.front(), function.front().begin())
                          .CreateAlloca(builder.getInt64Ty(), nullptr, "profpass.aside"));
    storeField(builder, value, slots[slotsUsed], 0, true);
    return slots[slotsUsed++];
  }

  // Only those passed in registers: a tail call's others must be seen to be the function's own.
  SmallVector<std::pair<unsigned, Value *>, 4> setOperandsAside() {
    SmallVector<std::pair<unsigned, Value *>, 4> operands;
    for (const Use &operand : call.operands()) {
      unsigned number = operand.getOperandNo();
      bool inRegister = number < INTEGER_REGISTERS && call.isArgOperand(&operand) &&
                        !call.isByValArgument(number) &&
                        !call.paramHasAttr(number, Attribute::StructRet) &&
                        !call.paramHasAttr(number, Attribute::Returned);
      if ((inRegister || call.isCallee(&operand)) && !isa<Constant>(operand) &&
          isWord(*operand->getType()))
        operands.emplace_back(number, setAside(operand));
    }
    return operands;
  }

  void askAndLeave(Value *token, Value *outer, CallInst &copy) {
    auto operands = setOperandsAside();
    auto goTo = [&](CallBase &target) {
      BasicBlock *block = target.getParent();
      for (auto [number, slot] : operands) {
        Use &operand = number < call.arg_size() ? target.getArgOperandUse(number)
                                                : target.getCalledOperandUse();
        PHINode *merged = Builder(block, block->begin()).CreatePHI(operand->getType(), 2);
        for (BasicBlock *from : predecessors(block))
          merged->addIncoming(operand, from);
        merged->addIncoming(loadField(builder, operand->getType(), slot, 0, true),
                            builder.GetInsertBlock());
        operand = merged;
      }
      builder.CreateBr(block);
    };
    Value *answer = callLink(builder, offsetof(profpass_link, may_jump), builder.getInt32Ty(),
                             {token, outer, frameAddress(builder), firstStackPointer(builder),
                              builder.getInt64(pushedBytes(call))});
    BasicBlock *leaving = newBlock("profpass.leaving");
    goOnUnless(builder.CreateIsNotNull(answer), leaving, EVEN);
    goTo(call);

    builder.SetInsertPoint(leaving);
    Value *slot = setAside(answer);
    for (CallInst *leave : ending.leaves)
      copyLeaveOutOfLine(builder, *leave, copyOf(leave->getOperand(0)));
    callLink(builder, offsetof(profpass_link, jumping), builder.getVoidTy(),
             {loadField(builder, answer->getType(), slot, 0, true)});
    goTo(copy);
  }

  Value *copyOf(Value *value) const {
    value = ending.resolve(value);
    Value *copy = copies.lookup(value);
    return copy ? copy : value;
  }

  Instruction *copy(Instruction &original) {
    Instruction *result = builder.Insert(original.clone());
    result->setDebugLoc(original.getDebugLoc());
    for (Use &operand : result->operands())
      operand = copyOf(operand);
    copies[&original] = result;
    return result;
  }

  CallInst *copyCall() {
    SmallVector<OperandBundleDef, 1> bundles;
    call.getOperandBundlesAsDefs(bundles);
    CallInst *result = builder.CreateCall(call.getFunctionType(), call.getCalledOperand(),
                                          SmallVector<Value *, 8>(call.args()), bundles);
    result->setCallingConv(call.getCallingConv());
    result->setAttributes(call.getAttributes());
    if (auto *plain = dyn_cast<CallInst>(&call))
      result->setTailCallKind(plain->getTailCallKind());
    copies[&call] = result;
    return result;
  }

  // (result + a) + b becomes result + (a + b), as a loop can have only one accumulator.
  static void regroup(Instruction &sum, const Value &result) {
    if (!isa<BinaryOperator>(sum) || !sum.isAssociative() || !sum.isCommutative())
      return;
    for (Use &operand : sum.operands()) {
      auto *part = dyn_cast<Instruction>(operand);
      if (!part || part->getOpcode() != sum.getOpcode() || !part->isAssociative() ||
          !is_contained(part->operands(), &result))
        continue;
      unsigned at = part->getOperand(1) == &result;
      Instruction *others = Builder(&sum).Insert(sum.clone());
      others->setOperand(operand.getOperandNo(), part->getOperand(!at));
      sum.setOperand(0, part->getOperand(at));
      sum.setOperand(1, others);
      others->dropPoisonGeneratingFlags();
      sum.dropPoisonGeneratingFlags();
      return;
    }
  }

  CallInst *callAndReturn() {
    SmallVector<Instruction *, 4> later;
    for (Instruction *step : ending.rest) {
      auto isLater = [&](Value *operand) {
        return ending.resolve(operand) == &call || is_contained(later, ending.resolve(operand));
      };
      if (isProbe(*step) || (readsAhead && none_of(step->operands(), isLater)))
        copy(*step);
      else
        later.push_back(step);
    }
    CallInst *result = copyCall();
    for (Instruction *step : later)
      regroup(*copy(*step), *result);
    Instruction *exit = copy(*ending.exit);
    for (Instruction *last = exit; last->getPrevNode() != result;) {
      Instruction *step = last->getPrevNode();
      if (step->use_empty())
        step->eraseFromParent();
      else
        last = step;
    }
    return result;
  }

  const Ending &ending;
  CallBase &call;
  Function &function;
  Builder builder;
  bool readsAhead;                 // the callee changes nothing that the rest could read
  SmallVectorImpl<Value *> &slots; // for all of the function's endings
  unsigned slotsUsed = 0;
  BasicBlock *keep = nullptr;
  DenseMap<const Value *, Value *> copies;
};

std::vector<Ending> endingsOf(Function &function, FunctionAnalysisManager &analyses) {
  std::vector<Ending> endings;
  if (function.hasOptNone() || function.doesNotRecurse() ||
      function.getFnAttribute("disable-tail-calls").getValueAsBool() ||
      function.callsFunctionThatReturnsTwice())
    return endings;
  const TargetLibraryInfo &library = analyses.getResult<TargetLibraryAnalysis>(function);
  for (Instruction &instruction : instructions(function))
    if (auto *call = dyn_cast<CallBase>(&instruction); call && mayLeadBack(*call, library))
      if (std::optional<Ending> ending = endingAfter(*call))
        endings.push_back(std::move(*ending));
  return endings;
}

} // namespace

void keepCyclesInlinable(Module &module) {
  CallGraph graph(module);
  Attribute free = Attribute::get(module.getContext(), "call-inline-cost", "0");
  for (auto cycle = scc_begin(&graph); !cycle.isAtEnd(); ++cycle)
    if (cycle->size() > 1)
      for (CallGraphNode *node : *cycle)
        for (Instruction &instruction : instructions(node->getFunction()))
          if (isProbe(instruction))
            cast<CallInst>(instruction).addFnAttr(free);
}

void restoreTailCalls(ArrayRef<Function *> functions, FunctionAnalysisManager &analyses) {
  // Every function is judged before any gets calls into the runtime.
  std::vector<std::pair<std::vector<Ending>, bool>> found;
  for (Function *function : functions) {
    std::vector<Ending> endings = endingsOf(*function, analyses);
    bool hasRest = any_of(endings, [](const Ending &ending) { return !ending.rest.empty(); });
    if (!endings.empty())
      found.emplace_back(std::move(endings), hasRest && onlyReads(*function));
  }
  for (const auto &[endings, reads] : found) {
    Function &function = *endings.front().call->getFunction();
    gatherAllocas(function);
    SmallVector<Value *, 8> slots;
    for (const Ending &ending : endings)
      SecondWay(ending, reads, slots).add();
    analyses.invalidate(function, PreservedAnalyses::none());
    TailCallElimPass().run(function, analyses);
    analyses.invalidate(function, PreservedAnalyses::none());
  }
}

} // namespace pp
