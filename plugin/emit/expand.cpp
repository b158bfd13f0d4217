// Replaces one placeholder with its probe.
//
// profpass/abi.h gives the inline probe. Its accesses to the tables are volatile, because signal
// handlers and other processes read them at any moment.
#include "plugin/emit/expand.h"

#include "plugin/emit/bodies.h"
#include "plugin/emit/descriptors.h"
#include "profpass.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

namespace pp {
namespace {

Value *callEnter(Builder &builder, CallInst &probe) {
  return callLink(builder, offsetof(profpass_link, enter), probe.getType(),
                  {probe.getArgOperand(0), frameAddress(builder)});
}

// DataFlowSanitizer, which leaves no mark on functions beforehand, would take a load through a
// segment for one from a flat address. It leaves assembly alone.
InlineAsm *segmentLoad(LLVMContext &context) {
  return InlineAsm::get(FunctionType::get(bytePointer(context), {Type::getInt64Ty(context)}, false),
                        "movq %fs:($1), $0 # profpass", "=r,r", true);
}

// Builds the branches that replace one placeholder, which is left at the start of `done`.
class Expansion {
public:
  explicit Expansion(Instruction &probe)
      : done(probe.getParent()->splitBasicBlock(&probe)), builder(probe.getContext()),
        word(builder.getInt64Ty()), pointer(bytePointer(probe.getContext())),
        onX86(isForX86(*probe.getModule())) {
    BasicBlock *head = done->getSinglePredecessor();
    head->getTerminator()->eraseFromParent();
    builder.SetInsertPoint(head);
    builder.SetCurrentDebugLocation(probe.getDebugLoc());
  }

  void enter(CallInst &probe, bool inlined) {
    Entry entry = open(probe, inlined, false);
    builder.SetInsertPoint(&probe);
    Value *both = builder.CreateInsertValue(UndefValue::get(probe.getType()), entry.token, 0);
    probe.replaceAllUsesWith(builder.CreateInsertValue(both, entry.outer, 1));
    probe.eraseFromParent();
  }

  // A body that makes no call stays on its thread, and leaves the cursor as it found it. Only the
  // thread's table is looked up again, as a signal handler may have forked.
  void enterWithLeaves(CallInst &probe) {
    Entry entry = open(probe, true, true);
    for (User *user : make_early_inc_range(probe.users()))
      Expansion(*cast<CallInst>(user)).leaveSameThread(*cast<CallInst>(user), entry);
    probe.eraseFromParent();
  }

  void leave(CallInst &probe, bool inlined) {
    Value *token = builder.CreateExtractValue(probe.getArgOperand(0), 0);
    Value *outer = builder.CreateExtractValue(probe.getArgOperand(0), 1);
    require(builder.CreateIsNotNull(token), done);
    if (inlined) {
      BasicBlock *slow = newBlock("profpass.slow");
      Value *thread = requireThread(loadHolder(), slow);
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

  void count(CallInst &probe, bool inlined) {
    Value *site = probe.getArgOperand(0);
    Value *calls = probe.getArgOperand(2);
    Value *id = loadSiteId(builder, site);
    require(builder.CreateIsNotNull(id), done);
    if (inlined && isa<Constant>(calls)) {
      BasicBlock *slow = newBlock("profpass.slow");
      addCalls(findNode(probe, id, slow).node, offsetof(profpass_whole_node, only_counted), calls);
      builder.CreateBr(done);
      builder.SetInsertPoint(slow);
    }
    callLink(builder, offsetof(profpass_link, count), builder.getVoidTy(),
             {site, frameAddress(builder), calls});
    builder.CreateBr(done);
    probe.eraseFromParent();
  }

  // Gives the off, counted and timed ways each their own copy of a short body without calls. Only
  // the timed way then holds values across calls, so the others save no registers; and nothing in
  // such a body can move the cursor, so a plain store leaves it. If it can go unseen, the cursor
  // stays where it is. `timedCopy`, if there is one, is the timed way as a function of its own.
  void enterAndLeave(CallInst &enter, CallInst &leave, Function *timedCopy) {
    SmallVector<Instruction *> body;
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
    bool opens = !canGoUnseen(body);
    if (opens)
      moveCursor(counted);
    runBody();
    if (opens)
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
    Value *holder;
    Value *thread;
    Value *outer;
    Value *node;
  };

  // `holder` is null unless the inline probe counted the call.
  struct Entry {
    PHINode *token;
    PHINode *outer;
    PHINode *holder;
  };

  Entry open(CallInst &probe, bool inlined, bool keepsHolder) {
    Builder merge(&probe);
    Entry entry = {merge.CreatePHI(word, 3, "profpass.token"),
                   merge.CreatePHI(word, 3, "profpass.outer"),
                   keepsHolder ? merge.CreatePHI(pointer, 3, "profpass.holder") : nullptr};
    auto arrive = [&](Value *token, Value *outer, Value *holder = nullptr) {
      BasicBlock *from = builder.GetInsertBlock();
      entry.token->addIncoming(token, from);
      entry.outer->addIncoming(outer, from);
      if (keepsHolder)
        entry.holder->addIncoming(holder ? holder : Constant::getNullValue(pointer), from);
    };
    Value *id = loadSiteId(builder, probe.getArgOperand(0));
    arrive(builder.getInt64(0), builder.getInt64(0));
    require(builder.CreateIsNotNull(id), done);
    if (inlined) {
      BasicBlock *slow = newBlock("profpass.slow");
      Counted counted = countCall(probe, id, slow);
      moveCursor(counted);
      arrive(builder.CreatePtrToInt(counted.node, word),
             builder.CreatePtrToInt(counted.outer, word), counted.holder);
      builder.CreateBr(done);
      builder.SetInsertPoint(slow);
    }
    Value *result = callEnter(builder, probe);
    arrive(builder.CreateExtractValue(result, 0), builder.CreateExtractValue(result, 1));
    builder.CreateBr(done);
    return entry;
  }

  void leaveSameThread(CallInst &probe, const Entry &entry) {
    BasicBlock *slow = newBlock("profpass.slow");
    require(builder.CreateIsNotNull(entry.holder), slow);
    Value *thread = requireThread(entry.holder, slow);
    storeField(builder, entry.outer, thread, offsetof(profpass_thread, cursor), true);
    builder.CreateBr(done);
    builder.SetInsertPoint(slow);
    require(builder.CreateIsNotNull(entry.token), done, false);
    callLeave(entry.token, entry.outer);
    builder.CreateBr(done);
    probe.eraseFromParent();
  }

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

  // Where this thread keeps the pointer to its table.
  Value *loadHolder() {
    Value *offset = loadLink(builder, word, offsetof(profpass_link, tls_offset));
    if (onX86)
      return builder.CreateCall(segmentLoad(builder.getContext()), {offset});
    Value *base = aarch64ThreadPointer(builder);
    return builder.CreateLoad(
        pointer, builder.CreateIntToPtr(builder.CreateAdd(base, offset), pointerTo(pointer)), true);
  }

  Value *requireThread(Value *holder, BasicBlock *slow) {
    Value *thread = loadField(builder, pointer, holder, 0, true);
    require(builder.CreateIsNotNull(thread), slow);
    return thread;
  }

  // A signal handler that counts the same node must not fall between the load and the store.
  void addCalls(Value *node, size_t offset, Value *more) {
    Value *calls = fieldAddress(builder, word, node, offset);
    if (onX86) // which folds these into one instruction
      builder.CreateStore(builder.CreateAdd(builder.CreateLoad(word, calls, true), more), calls,
                          true);
    else
      callAssembly(builder, StructType::get(word, builder.getInt32Ty()),
                   "1: ldxr $0, [$2]\n\tadd $0, $0, $3\n\tstxr ${1:w}, $0, [$2]\n\tcbnz ${1:w}, 1b",
                   "=&r,=&r,r,rI,~{memory}", {calls, more});
  }

  Counted findNode(CallInst &probe, Value *id, BasicBlock *slow) {
    Value *holder = loadHolder();
    Value *thread = requireThread(holder, slow);
    Value *outer = loadField(builder, pointer, thread, offsetof(profpass_thread, cursor), true);
    Value *kids = fieldAddress(builder, pointer, outer, offsetof(profpass_node, kids));
    Value *node = builder.CreateLoad(
        pointer, builder.CreateInBoundsGEP(pointer, kids, probe.getArgOperand(1)), true);
    Value *nodeId = loadField(builder, id->getType(), node, offsetof(profpass_node, id));
    require(builder.CreateICmpEQ(nodeId, id), slow);
    return {holder, thread, outer, node};
  }

  Counted countCall(CallInst &probe, Value *id, BasicBlock *slow) {
    Counted counted = findNode(probe, id, slow);
    Value *node = counted.node;
    Value *calls = loadField(builder, word, node, offsetof(profpass_node, calls), true);
    Value *until = loadField(builder, word, node, offsetof(profpass_node, until), true);
    require(builder.CreateICmpULT(calls, until), slow);
    addCalls(node, offsetof(profpass_node, calls), builder.getInt64(1));
    return counted;
  }

  void moveCursor(const Counted &counted) {
    storeField(builder, frameAddress(builder), counted.node, offsetof(profpass_node, frame), true);
    storeField(builder, counted.node, counted.thread, offsetof(profpass_thread, cursor), true);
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

// If the probes enclose all of the function, returns a copy with only the out-of-line probes.
// Without it, the function would save registers for the timed way's calls on every way.
// A function in a comdat gets none: ThinLTO can inline it and still discard the copy with its
// group. Nor does one that returns a struct: LTO can drop members from it, but not from its copy.
Function *makeTimedCopy(CallInst &enter, CallInst &leave) {
  Function &function = *enter.getFunction();
  auto isOutside = [&](const Instruction &instruction) {
    return !isa<DbgInfoIntrinsic>(instruction) && !isa<ReturnInst>(instruction) &&
           (instruction.comesBefore(&enter) || leave.comesBefore(&instruction));
  };
  if (function.size() != 1 || function.isVarArg() || function.hasComdat() ||
      function.getReturnType()->isAggregateType() || any_of(function.front(), isOutside) ||
      any_of(function.args(),
             [](const Argument &argument) { return argument.hasPointeeInMemoryValueAttr(); }))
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

} // namespace

void expandEnter(CallInst &enter, bool inlined) {
  Expansion(enter).enter(enter, inlined);
}

void expandLeave(CallInst &leave, bool inlined) {
  Expansion(leave).leave(leave, inlined);
}

void expandCount(CallInst &count, bool inlined) {
  Expansion(count).count(count, inlined);
}

void finishSegmentLoads(Module &module) {
  for (User *user : make_early_inc_range(segmentLoad(module.getContext())->users())) {
    auto *call = cast<CallInst>(user);
    if (call->getModule() != &module)
      continue;
    Builder builder(call);
    Value *address =
        builder.CreateIntToPtr(call->getArgOperand(0), pointerTo(call->getType(), X86_FS_SEGMENT));
    call->replaceAllUsesWith(builder.CreateLoad(call->getType(), address, true));
    call->eraseFromParent();
  }
}

void expandScopeLeave(CallInst &leave) {
  Value *token = leave.getArgOperand(0);
  Builder builder(insertIf(Builder(&leave).CreateIsNotNull(token), &leave));
  callLink(builder, offsetof(profpass_link, request), token->getType(),
           {builder.getInt32(PROFPASS_REQUEST_END),
            Constant::getNullValue(bytePointer(leave.getContext())), token});
  leave.eraseFromParent();
}

void expandAroundNoCall(CallInst &enter) {
  CallInst *leave = enter.getFunction()->hasOptSize() ? nullptr : leaveAfterShortBody(enter);
  Function *timedCopy = leave ? makeTimedCopy(enter, *leave) : nullptr;
  if (leave)
    Expansion(enter).enterAndLeave(enter, *leave, timedCopy);
  else
    Expansion(enter).enterWithLeaves(enter);
}

} // namespace pp
