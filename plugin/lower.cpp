// Places enter and leave as placeholder calls, and expands them once optimisation is over.
//
// profpass/abi.h gives the inline probe. Its accesses to the tables are volatile, because signal
// handlers and other processes read them at any moment.
#include "plugin/lower.h"

#include "plugin/coroutines.h"
#include "plugin/descriptors.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace pp {
namespace {

// Separate names keep the optimiser from merging probes that expand differently.
constexpr StringLiteral COUNTED_ENTER = "__profpass.enter.counted";
constexpr StringLiteral COUNTED_LEAVE = "__profpass.leave.counted";
constexpr StringLiteral TIMED_ENTER = "__profpass.enter.timed";
constexpr StringLiteral TIMED_LEAVE = "__profpass.leave.timed";

// The longest stretch of code that is copied once for each way through its probes.
constexpr unsigned SHORT_BODY = 32;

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

Value *callEnter(Builder &builder, CallInst &probe) {
  return callLink(builder, offsetof(profpass_link, enter), probe.getType(),
                  {probe.getArgOperand(0), frameAddress(builder)});
}

// Builds the branches that replace one placeholder, which is left at the start of `done`.
class Expansion {
public:
  explicit Expansion(Instruction &probe)
      : done(probe.getParent()->splitBasicBlock(&probe)), builder(probe.getContext()),
        word(builder.getInt64Ty()), pointer(bytePointer(probe.getContext())),
        onX86(Triple(probe.getModule()->getTargetTriple()).isX86()) {
    BasicBlock *head = done->getSinglePredecessor();
    head->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(head);
    builder.SetCurrentDebugLocation(probe.getDebugLoc());
  }

  void enter(CallInst &probe, bool inlined) {
    PHINode *token = Builder(&probe).CreatePHI(word, 3, "profpass.token");
    PHINode *outer = Builder(&probe).CreatePHI(word, 3, "profpass.outer");
    auto arrive = [&](Value *tokenValue, Value *outerValue) {
      token->addIncoming(tokenValue, builder.GetInsertBlock());
      outer->addIncoming(outerValue, builder.GetInsertBlock());
    };
    Value *id = loadSiteId(builder, probe.getArgOperand(0));
    arrive(builder.getInt64(0), builder.getInt64(0));
    require(builder.CreateIsNotNull(id), done);
    if (inlined) {
      BasicBlock *slow = newBlock("profpass.slow");
      Counted counted = countCall(probe, id, slow);
      arrive(builder.CreatePtrToInt(counted.node, word),
             builder.CreatePtrToInt(counted.outer, word));
      builder.CreateBr(done);
      builder.SetInsertPoint(slow);
    }
    Value *entry = callEnter(builder, probe);
    arrive(builder.CreateExtractValue(entry, 0), builder.CreateExtractValue(entry, 1));
    builder.CreateBr(done);

    builder.SetInsertPoint(&probe);
    Value *both = builder.CreateInsertValue(UndefValue::get(probe.getType()), token, 0);
    probe.replaceAllUsesWith(builder.CreateInsertValue(both, outer, 1));
    probe.eraseFromParent();
  }

  void leave(CallInst &probe, bool inlined) {
    Value *token = builder.CreateExtractValue(probe.getArgOperand(0), 0);
    Value *outer = builder.CreateExtractValue(probe.getArgOperand(0), 1);
    require(builder.CreateIsNotNull(token), done);
    if (inlined) {
      BasicBlock *slow = newBlock("profpass.slow");
      Value *thread = loadThread();
      require(builder.CreateIsNotNull(thread), slow);
      Value *cursor = loadField(builder, word, thread, offsetof(profpass_thread, cursor), true);
      require(builder.CreateICmpEQ(cursor, token), slow);
      storeField(builder, outer, thread, offsetof(profpass_thread, cursor), true);
      builder.CreateBr(done);
      builder.SetInsertPoint(slow);
    }
    callLeave(token, outer);
    builder.CreateBr(done);
    probe.eraseFromParent();
  }

  // Gives the off, counted and timed ways each their own copy of a short body without calls. Only
  // the timed way then holds values across calls, so the others save no registers; and nothing in
  // such a body can move the cursor, so a plain store leaves it. `timedCopy`, if there is one, is
  // the timed way as a function of its own.
  void enterAndLeave(CallInst &enter, CallInst &leave, Function *timedCopy) {
    SmallVector<Instruction *, SHORT_BODY> body;
    for (Instruction *next = enter.getNextNode(); next != &leave; next = next->getNextNode())
      body.push_back(next);
    SmallVector<std::pair<Instruction *, PHINode *>, 4> results;
    for (Instruction *instruction : body)
      if (any_of(instruction->users(), [&](User *user) { return !is_contained(body, user); }))
        results.emplace_back(instruction, Builder(&enter).CreatePHI(instruction->getType(), 3));
    auto runBody = [&] {
      ValueToValueMapTy copies;
      for (Instruction *instruction : body) {
        if (isa<DbgInfoIntrinsic>(instruction))
          continue;
        Instruction *copy = builder.Insert(instruction->clone());
        copy->setDebugLoc(instruction->getDebugLoc());
        RemapInstruction(copy, copies, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);
        copies[instruction] = copy;
      }
      for (auto [original, merged] : results)
        merged->addIncoming(copies[original], builder.GetInsertBlock());
    };

    BasicBlock *off = newBlock("profpass.off");
    BasicBlock *slow = newBlock("profpass.slow");
    Value *id = loadSiteId(builder, enter.getArgOperand(0));
    require(builder.CreateIsNotNull(id), off, false);
    Counted counted = countCall(enter, id, slow);
    runBody();
    storeField(builder, counted.outer, counted.thread, offsetof(profpass_thread, cursor), true);
    builder.CreateBr(done);

    builder.SetInsertPoint(off);
    runBody();
    builder.CreateBr(done);

    builder.SetInsertPoint(slow);
    if (timedCopy) {
      jumpTo(*timedCopy);
    } else {
      Value *entry = callEnter(builder, enter);
      runBody();
      Value *token = builder.CreateExtractValue(entry, 0);
      require(builder.CreateIsNotNull(token), done);
      for (auto [original, merged] : results)
        merged->addIncoming(merged->getIncomingValueForBlock(slow), builder.GetInsertBlock());
      callLeave(token, builder.CreateExtractValue(entry, 1));
      builder.CreateBr(done);
    }

    for (auto [original, merged] : results)
      original->replaceAllUsesWith(merged);
    leave.eraseFromParent();
    for (Instruction *instruction : reverse(body))
      instruction->eraseFromParent();
    enter.eraseFromParent();
  }

private:
  struct Counted {
    Value *thread;
    Value *outer;
    Value *node;
  };

  BasicBlock *newBlock(const Twine &name = "") {
    return BasicBlock::Create(builder.getContext(), name, done->getParent(), done);
  }

  // Goes on in a new block if the condition holds.
  void require(Value *condition, BasicBlock *otherwise, bool nearlyAlways = true) {
    BasicBlock *next = newBlock();
    MDNode *weights =
        MDBuilder(builder.getContext()).createBranchWeights(nearlyAlways ? 2000 : 2, 1);
    builder.CreateCondBr(condition, next, otherwise, weights);
    builder.SetInsertPoint(next);
  }

  Value *assembly(Type *result, StringRef text, StringRef constraints,
                  ArrayRef<Value *> arguments) {
    SmallVector<Type *, 1> parameters;
    for (const Value *argument : arguments)
      parameters.push_back(argument->getType());
    CallInst *call = builder.CreateCall(
        InlineAsm::get(FunctionType::get(result, parameters, false), text, constraints, true),
        arguments);
    call->setDoesNotThrow();
    return call;
  }

  Value *loadThread() {
    constexpr unsigned X86_FS_SEGMENT = 257;
    Value *offset = loadLink(builder, word, offsetof(profpass_link, tls_offset));
    Value *address = nullptr;
    if (onX86) {
      address = builder.CreateIntToPtr(offset, pointerTo(pointer, X86_FS_SEGMENT));
    } else {
      // LLVM takes llvm.thread.pointer for a constant, though a body may change threads.
      Value *base = assembly(word, "mrs $0, tpidr_el0", "=r", {});
      address = builder.CreateIntToPtr(builder.CreateAdd(base, offset), pointerTo(pointer));
    }
    Value *holder = builder.CreateLoad(pointer, address, true);
    return loadField(builder, pointer, holder, 0, true);
  }

  // A signal handler that counts the same node must not fall between the load and the store.
  void incrementCalls(Value *node) {
    Value *calls = fieldAddress(builder, word, node, offsetof(profpass_node, calls));
    if (onX86) // which folds these into one instruction
      builder.CreateStore(
          builder.CreateAdd(builder.CreateLoad(word, calls, true), builder.getInt64(1)), calls,
          true);
    else
      assembly(StructType::get(word, builder.getInt32Ty()),
               "1: ldxr $0, [$2]\n\tadd $0, $0, #1\n\tstxr ${1:w}, $0, [$2]\n\tcbnz ${1:w}, 1b",
               "=&r,=&r,r,~{memory}", {calls});
  }

  Counted countCall(CallInst &probe, Value *id, BasicBlock *slow) {
    Value *thread = loadThread();
    require(builder.CreateIsNotNull(thread), slow);
    Value *outer = loadField(builder, pointer, thread, offsetof(profpass_thread, cursor), true);
    Value *kids = fieldAddress(builder, pointer, outer, offsetof(profpass_node, kids));
    Value *node = builder.CreateLoad(
        pointer, builder.CreateInBoundsGEP(pointer, kids, probe.getArgOperand(1)), true);
    Value *nodeId = loadField(builder, id->getType(), node, offsetof(profpass_node, id));
    require(builder.CreateICmpEQ(nodeId, id), slow);
    Value *calls = loadField(builder, word, node, offsetof(profpass_node, calls), true);
    Value *until = loadField(builder, word, node, offsetof(profpass_node, until), true);
    require(builder.CreateICmpULT(calls, until), slow);
    incrementCalls(node);
    storeField(builder, frameAddress(builder), node, offsetof(profpass_node, frame), true);
    storeField(builder, node, thread, offsetof(profpass_thread, cursor), true);
    return {thread, outer, node};
  }

  // A true tail call, so the copy sees the same frame address and the same caller.
  void jumpTo(Function &copy) {
    SmallVector<Value *, 8> arguments(make_pointer_range(done->getParent()->args()));
    // A direct call with no location is invalid, and would cost an LTO build its debug information.
    if (DISubprogram *scope = done->getParent()->getSubprogram())
      builder.SetCurrentDebugLocation(DILocation::get(builder.getContext(), 0, 0, scope));
    CallInst *call = builder.CreateCall(&copy, arguments);
    call->setCallingConv(copy.getCallingConv());
    call->setAttributes(copy.getAttributes().removeFnAttributes(builder.getContext()));
    call->setTailCallKind(CallInst::TCK_MustTail);
    builder.CreateRet(call->getType()->isVoidTy() ? nullptr : call);
  }

  void callLeave(Value *token, Value *outer) {
    callLink(builder, offsetof(profpass_link, leave), builder.getVoidTy(), {token, outer});
  }

  BasicBlock *done;
  Builder builder;
  Type *word;
  PointerType *pointer;
  bool onX86;
};

// The only leave of this enter, if a short stretch of straight code without calls leads to it.
CallInst *leaveAfterShortBody(CallInst &enter) {
  auto *leave = enter.hasOneUse() ? dyn_cast<CallInst>(enter.user_back()) : nullptr;
  if (!leave || leave->getParent() != enter.getParent() || !isCallTo(*leave, COUNTED_LEAVE))
    return nullptr;
  unsigned length = 0;
  for (Instruction *next = enter.getNextNode(); next != leave; next = next->getNextNode()) {
    if (isa<DbgInfoIntrinsic>(next))
      continue;
    const auto *call = dyn_cast<CallBase>(next);
    bool isOpaqueCall =
        call && !(isa<IntrinsicInst>(call) && call->doesNotAccessMemory()) &&
        !(call->isInlineAsm() && cast<InlineAsm>(call->getCalledOperand())->getAsmString().empty());
    if (isOpaqueCall || isa<AllocaInst>(next) || ++length > SHORT_BODY)
      return nullptr;
  }
  return leave;
}

SmallVector<CallInst *, 8> callsTo(Function &function, StringRef name) {
  SmallVector<CallInst *, 8> calls;
  for (Instruction &instruction : instructions(function))
    if (isCallTo(instruction, name))
      calls.push_back(cast<CallInst>(&instruction));
  return calls;
}

// If the probes enclose all of the function, returns a copy with only the out-of-line probes.
// Without it, the function would save registers for the timed way's calls on every way.
// A function in a comdat gets none: ThinLTO can inline it and still discard the copy with its
// group.
Function *makeTimedCopy(CallInst &enter, CallInst &leave) {
  Function &function = *enter.getFunction();
  auto isOutside = [&](const Instruction &instruction) {
    return !isa<DbgInfoIntrinsic>(instruction) && !isa<ReturnInst>(instruction) &&
           (instruction.comesBefore(&enter) || leave.comesBefore(&instruction));
  };
  if (function.size() != 1 || function.isVarArg() || function.hasComdat() ||
      any_of(function.front(), isOutside) || any_of(function.args(), [](const Argument &argument) {
        return argument.hasPointeeInMemoryValueAttr();
      }))
    return nullptr;
  ValueToValueMapTy mapping;
  Function *copy = CloneFunction(&function, mapping);
  copy->setName(function.getName() + ".timed");
  copy->setLinkage(GlobalValue::InternalLinkage);
  copy->removeFnAttr(Attribute::AlwaysInline);
  copy->addFnAttr(Attribute::NoInline);
  // The original has tested the site's id already.
  auto &copiedEnter = *cast<CallInst>(mapping[&enter]);
  Builder builder(&copiedEnter);
  copiedEnter.replaceAllUsesWith(callEnter(builder, copiedEnter));
  copiedEnter.eraseFromParent();
  auto &copiedLeave = *cast<CallInst>(mapping[&leave]);
  Expansion(copiedLeave).leave(copiedLeave, false);
  return copy;
}

void lowerFunction(Function &function, bool inlined) {
  gatherAllocas(function);
  // Backwards, so that each split moves few instructions.
  for (StringRef name : {COUNTED_ENTER, TIMED_ENTER}) {
    bool counted = inlined && name == COUNTED_ENTER;
    SmallVector<CallInst *, 8> enters = callsTo(function, name);
    for (CallInst *enter : reverse(enters)) {
      CallInst *leave = counted && !function.hasOptSize() ? leaveAfterShortBody(*enter) : nullptr;
      Function *timedCopy = leave ? makeTimedCopy(*enter, *leave) : nullptr;
      if (leave)
        Expansion(*enter).enterAndLeave(*enter, *leave, timedCopy);
      else
        Expansion(*enter).enter(*enter, counted);
    }
  }
  for (StringRef name : {COUNTED_LEAVE, TIMED_LEAVE}) {
    SmallVector<CallInst *, 8> leaves = callsTo(function, name);
    for (CallInst *leave : reverse(leaves))
      Expansion(*leave).leave(*leave, inlined && name == COUNTED_LEAVE);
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

bool lowerProbes(Module &module, bool optimising) {
  SmallVector<Function *, 4> placeholders;
  DenseSet<const Function *> probed;
  for (StringRef name : {COUNTED_ENTER, COUNTED_LEAVE, TIMED_ENTER, TIMED_LEAVE}) {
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
