// Places each site's probes, in the shape that profpass/abi.h gives it:
//
//   TIMED  entry = enter(site); ...; leave(entry)                 as placeholders, see lower.h
//   HOOK   if (id) call_enter(site, &record); call; if (id) call_leave(site, &record)
//   WRAP   wrapper ? wrapper(site, frame, callee, arguments...) : the call, TIMED
#include "plugin/emit/probes.h"

#include "plugin/emit/coroutines.h"
#include "plugin/emit/counts.h"
#include "plugin/emit/descriptors.h"
#include "plugin/emit/exits.h"
#include "plugin/emit/placeholders.h"
#include "plugin/emit/records.h"
#include "plugin/emit/stops.h"

#include <sys/socket.h>

namespace pp {
namespace {

Value *widen(Builder &builder, Value *integer, bool isUnsigned) {
  return builder.CreateIntCast(integer, builder.getInt64Ty(),
                               !isUnsigned && !integer->getType()->isIntegerTy(1));
}

class SiteProbes {
public:
  SiteProbes(const Site &site, Constant *descriptor) : site(site), descriptor(descriptor) {}

  void placeInBody() const {
    Function &function = *site.body;
    Instruction *begin = coroutineBegin(function);
    Instruction *start = begin ? begin->getNextNode() : gatherAllocas(function);
    if (begin) {
      placeSliceProbes(*begin, descriptor);
    } else {
      SmallVector<Instruction *, 4> exits = exitsOf(function);
      start = gatherAllocas(function); // which may have become an invoke
      CallInst *entry = placeEnter(start, descriptor, inlineSlot());
      if (site.sweptUp)
        allowCountAlone(*entry);
      for (Instruction *exit : exits)
        placeLeave(exit, entry, isCounted());
    }
    creditArguments(start, function.getAttributes(),
                    [&](unsigned index) { return function.getArg(index); });
  }

  void placeTimed(CallBase &original) const {
    CallExits exits = exitsOf(original);
    CallBase &call = *exits.call;
    Value *entry = site.yieldsToBody ? enterUnlessBodyIsProbed(call)
                                     : placeEnter(&call, descriptor, inlineSlot());
    creditArguments(&call, call.getAttributes(),
                    [&](unsigned index) { return call.getArgOperand(index); });
    if (site.resultBytes) {
      Builder builder(exits.returned);
      Value *count = widen(builder, &call, false);
      if (site.itemSize)
        count = builder.CreateMul(count, widen(builder, call.getArgOperand(site.itemSize), true));
      if (site.peekFlags)
        count = builder.CreateSelect(
            builder.CreateIsNull(builder.CreateAnd(call.getArgOperand(site.peekFlags), MSG_PEEK)),
            count, builder.getInt64(0));
      credit(exits.returned, count);
    }
    placeLeave(exits.returned, entry, isCounted());
    if (exits.unwinding)
      placeLeave(exits.unwinding, entry, isCounted());
  }

  void placeHook(CallBase &original, AllocaInst &fixed) const {
    CallExits exits = exitsOf(original);
    CallBase &call = *exits.call;
    Builder builder(&call);
    Loan loan = borrowRecord(builder, fixed);
    Value *record = loan.record;
    Value *armed = builder.CreateIsNotNull(loadSiteId(builder, descriptor));
    enterHook(call, armed, record);

    auto leaveHook = [&](Instruction *exit, bool unwinding) {
      builder.SetInsertPoint(insertIf(armed, exit));
      Value *result = unwinding ? builder.getInt64(0)
                                : wordOf(builder, &call, call.hasRetAttr(Attribute::ZExt));
      storeField(builder, result, record, offsetof(profpass_call, result));
      callHook(builder, offsetof(profpass_link, call_leave), record, builder.getInt32(unwinding));
      returnRecord(exit, loan);
    };
    leaveHook(exits.returned, false);
    if (exits.unwinding)
      leaveHook(exits.unwinding, true);
  }

  void placeWrap(CallBase &call) const {
    bool wrappable = call.getType()->isVoidTy() || isWord(*call.getType());
    for (unsigned i = 0; i < call.arg_size(); i++)
      wrappable &= isWord(*call.getArgOperand(i)->getType()) && !call.isByValArgument(i) &&
                   !call.paramHasAttr(i, Attribute::StructRet);
    if (wrappable)
      branchToWrapper(call);
    // Locks are many, and their family wraps every one that is switched on.
    if (wrappable && site.families >> PROFPASS_FAMILY_LOCKS & 1)
      nameCall(call, "", site.activity);
    else if (!site.silent)
      placeTimed(call);
  }

private:
  bool isCounted() const { return profpass_may_sample(site.kind, site.api); }
  int inlineSlot() const { return isCounted() ? static_cast<int>(site.slot) : NO_SLOT; }

  Value *isUnprobedBody(Builder &builder) const {
    return builder.CreateIsNull(
        probedBodyFlag(*builder.GetInsertBlock()->getModule(), site.symbol));
  }

  Value *enterUnlessBodyIsProbed(CallBase &call) const {
    Builder builder(&call);
    BasicBlock *idle = call.getParent();
    Instruction *active = insertIf(isUnprobedBody(builder), &call);
    Value *entered = placeEnter(active, descriptor, inlineSlot());
    builder.SetInsertPoint(&call);
    PHINode *entry = builder.CreatePHI(entered->getType(), 2);
    entry->addIncoming(entered, active->getParent());
    entry->addIncoming(Constant::getNullValue(entered->getType()), idle);
    return entry;
  }

  void credit(Instruction *before, Value *count) const {
    Builder builder(before);
    Value *armed = builder.CreateIsNotNull(loadSiteId(builder, descriptor));
    if (site.yieldsToBody)
      armed = builder.CreateAnd(armed, isUnprobedBody(builder));
    builder.SetInsertPoint(insertIf(armed, before));
    callLink(builder, offsetof(profpass_link, bytes), builder.getVoidTy(), {descriptor, count});
  }

  void creditArguments(Instruction *before, const AttributeList &attributes,
                       function_ref<Value *(unsigned)> argument) const {
    if (site.byteFactors.empty())
      return;
    Builder builder(before);
    Value *count = builder.getInt64(1);
    for (unsigned index : site.byteFactors) {
      Value *factor =
          widen(builder, argument(index), attributes.hasParamAttr(index, Attribute::ZExt));
      // Two negative factors must not pass for a count.
      count = builder.CreateMul(
          count, builder.CreateBinaryIntrinsic(Intrinsic::smax, factor, builder.getInt64(0)));
    }
    credit(before, count);
  }

  static Value *wordOf(Builder &builder, Value *value, bool isUnsigned) {
    if (!isWord(*value->getType()))
      return builder.getInt64(0);
    return value->getType()->isPointerTy() ? value : widen(builder, value, isUnsigned);
  }

  void enterHook(CallBase &call, Value *armed, Value *record) const {
    BasicBlock *idle = call.getParent();
    Builder builder(insertIf(armed, &call));
    unsigned count = std::min<unsigned>(call.arg_size(), PROFPASS_CALL_ARGS);
    auto offsetOf = [](unsigned index) {
      return offsetof(profpass_call, args) + index * sizeof(int64_t);
    };
    storeField(builder, builder.getInt64(count), record, offsetof(profpass_call, count));
    for (unsigned i = 0; i < count; i++)
      storeField(builder,
                 wordOf(builder, call.getArgOperand(i), call.paramHasAttr(i, Attribute::ZExt)),
                 record, offsetOf(i));
    callHook(builder, offsetof(profpass_link, call_enter), record, frameAddress(builder));

    Builder merge(&call);
    for (unsigned i = 0; i < count; i++) {
      Type *type = call.getArgOperand(i)->getType();
      if (!isWord(*type))
        continue;
      Value *word = loadField(builder, type->isPointerTy() ? type : builder.getInt64Ty(), record,
                              offsetOf(i));
      PHINode *argument = merge.CreatePHI(type, 2);
      argument->addIncoming(builder.CreateTruncOrBitCast(word, type), builder.GetInsertBlock());
      argument->addIncoming(call.getArgOperand(i), idle);
      call.setArgOperand(i, argument);
    }
  }

  // The optimiser cannot see yet that the record is on the stack, which a tail call must not use.
  void callHook(Builder &builder, uint64_t entry, Value *record, Value *argument) const {
    callLink(builder, entry, builder.getVoidTy(), {descriptor, record, argument})
        ->setTailCallKind(CallInst::TCK_NoTail);
  }

  // Leaves the original call in a block of its own, for when there is no wrapper.
  void branchToWrapper(CallBase &call) const {
    LLVMContext &context = call.getContext();
    Instruction *returned = afterReturn(call);
    BasicBlock *join = returned->getParent()->splitBasicBlock(returned, "profpass.join");
    BasicBlock *plainEnd = join->getSinglePredecessor();
    BasicBlock *head = call.getParent();
    BasicBlock *plain = head->splitBasicBlock(&call, "profpass.plain");
    BasicBlock *wrapped = BasicBlock::Create(context, "profpass.wrapped", head->getParent(), plain);

    head->getTerminator()->eraseFromParent();
    Builder builder(head);
    builder.SetCurrentDebugLocation(call.getDebugLoc());
    LoadInst *wrapper =
        loadField(builder, bytePointer(context), descriptor, offsetof(profpass_site, wrapper));
    wrapper->setAtomic(AtomicOrdering::Monotonic);
    builder.CreateCondBr(builder.CreateIsNotNull(wrapper), wrapped, plain);
    builder.SetInsertPoint(wrapped);
    CallBase *replacement = callWrapper(builder, call, wrapper, join);
    if (call.getType()->isVoidTy())
      return;

    builder.SetInsertPoint(&join->front());
    PHINode *result = builder.CreatePHI(call.getType(), 2);
    call.replaceAllUsesWith(result);
    result->addIncoming(&call, plainEnd == head ? plain : plainEnd);
    result->addIncoming(replacement, wrapped);
  }

  CallBase *callWrapper(Builder &builder, CallBase &call, Value *wrapper, BasicBlock *join) const {
    SmallVector<Value *, 8> arguments = {descriptor, frameAddress(builder),
                                         asBytePointer(builder, call.getCalledOperand())};
    unsigned first = arguments.size();
    arguments.append(call.arg_begin(), call.arg_end());
    SmallVector<Type *, 8> parameters;
    for (const Value *argument : arguments)
      parameters.push_back(argument->getType());
    auto *type = FunctionType::get(call.getType(), parameters, false);
    wrapper = builder.CreatePointerCast(wrapper, pointerTo(type));

    CallBase *replacement = nullptr;
    if (auto *invoke = dyn_cast<InvokeInst>(&call)) {
      replacement = builder.CreateInvoke(type, wrapper, join, invoke->getUnwindDest(), arguments);
      for (PHINode &phi : invoke->getUnwindDest()->phis())
        phi.addIncoming(phi.getIncomingValueForBlock(call.getParent()), builder.GetInsertBlock());
    } else {
      replacement = builder.CreateCall(type, wrapper, arguments);
      builder.CreateBr(join);
    }
    markEndOfChain(*replacement);
    nameCall(*replacement, site.name, site.silent ? PROFPASS_ACTIVITY_WORKING : site.activity);
    if (call.doesNotThrow())
      replacement->setDoesNotThrow();
    for (unsigned i = 0; i < call.arg_size(); i++)
      for (auto extension : {Attribute::SExt, Attribute::ZExt})
        if (call.paramHasAttr(i, extension))
          replacement->addParamAttr(first + i, extension);
    return replacement;
  }

  const Site &site;
  Constant *descriptor;
};

void forgetPurityAtCalls(Function &function) {
  forgetPurity(function);
  for (User *user : function.users())
    if (auto *call = dyn_cast<CallBase>(user))
      if (call->getCalledOperand() == &function)
        forgetPurity(*call);
}

} // namespace

void placeProbes(const std::vector<Site> &sites, const std::vector<Constant *> &descriptors) {
  // A function's calls never overlap, so one record serves them all.
  DenseMap<Function *, AllocaInst *> records;
  DenseSet<Function *> impure;
  auto makeImpure = [&](Function *function) {
    if (function && impure.insert(function).second)
      forgetPurityAtCalls(*function);
  };

  // Calls come first: the cleanups that they add are ways out of the bodies around them. They go
  // backwards, so that each split of a block moves few instructions.
  for (size_t i = sites.size(); i--;) {
    CallBase *call = sites[i].call;
    if (!call)
      continue;
    Function *function = call->getFunction();
    makeImpure(function);
    gatherAllocas(*function);
    makeImpure(call->getCalledFunction()); // or the call could drift out from between its probes
    if (!sites[i].op.empty())
      markEndOfChain(*call);
    if (sites[i].kind != PROFPASS_KIND_FUNCTION && !sites[i].silent)
      nameCall(*call, sites[i].name, sites[i].activity);
    SiteProbes probes(sites[i], descriptors[i]);
    if (sites[i].shape == PROFPASS_SHAPE_TIMED) {
      probes.placeTimed(*call);
    } else if (sites[i].shape == PROFPASS_SHAPE_WRAP) {
      probes.placeWrap(*call);
    } else {
      AllocaInst *&record = records[function];
      if (!record)
        record = allocateRecord(*function, sizeof(profpass_call), "profpass.call");
      probes.placeHook(*call, *record);
    }
  }
  for (size_t i = 0; i < sites.size(); i++) {
    if (sites[i].body) {
      makeImpure(sites[i].body);
      SiteProbes(sites[i], descriptors[i]).placeInBody();
    }
  }
}

} // namespace pp
