// Weighs instructions, library calls and loops.
#include "plugin/emit/weights.h"

#include "plugin/emit/descriptors.h"
#include "plugin/emit/placeholders.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ScalarEvolution.h"

namespace pp {
namespace {

constexpr StringLiteral OWN_WEIGHT = "profpass-weight";

// Such work is what a loop exists for.
bool isSubstantial(const Instruction &instruction) {
  return instruction.isVolatile() ||
         (instruction.getType()->isFPOrFPVectorTy() && !isa<LoadInst, PHINode>(instruction));
}

// A scan does no arithmetic to speak of, and follows no chain of pointers.
bool suitsScan(const Instruction &instruction, const Loop &loop) {
  if (const auto *phi = dyn_cast<PHINode>(&instruction))
    return phi->getParent() != loop.getHeader() ||
           none_of(phi->incoming_values(), [&](const Value *next) {
             return next->getType()->isPointerTy() && isa<LoadInst>(next) &&
                    !loop.isLoopInvariant(next);
           });
  return !instruction.isIntDivRem() && instruction.getOpcode() != Instruction::Mul;
}

} // namespace

bool isSquareRoot(const Instruction &instruction) {
  const auto *call = dyn_cast<CallInst>(&instruction);
  const Function *callee = call && !call->isNoBuiltin() ? call->getCalledFunction() : nullptr;
  return callee && callee->isDeclaration() &&
         (callee->getName() == "sqrt" || callee->getName() == "sqrtf");
}

// The runtime's calls belong to the site that they stand around.
bool isOpenEnded(const Instruction &instruction) {
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return !functionBehind(*intrinsic).empty();
  const auto *call = dyn_cast<CallBase>(&instruction);
  if (const auto *assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr)
    return !assembly->getAsmString().empty() && assembly->getAsmString() != READ_THREAD_POINTER;
  return call && !call->hasFnAttr(END_OF_CHAIN) && !isSquareRoot(*call);
}

int weightOf(const Instruction &instruction) {
  constexpr int CALL_WEIGHT = 12;
  return isOpenEnded(instruction) ? CALL_WEIGHT : ownWeightOf(instruction);
}

int ownWeightOf(const Instruction &instruction) {
  constexpr int TO_CALL = 4;
  constexpr int DIVISION_WEIGHT = 8;
  constexpr int ATOMIC_WEIGHT = 11;
  if (isOpenEnded(instruction))
    return TO_CALL;
  if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&instruction))
    return intrinsic->isAssumeLikeIntrinsic() ? 0 : 2;
  if (isa<LoadInst>(instruction))
    return 2;
  if (instruction.isAtomic())
    return ATOMIC_WEIGHT;
  if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv ||
      isSquareRoot(instruction))
    return DIVISION_WEIGHT;
  return !isa<PHINode, CastInst, GetElementPtrInst, AllocaInst, ExtractValueInst, InsertValueInst>(
      instruction);
}

int heaviestPath(Function &function, function_ref<bool(BasicBlock *)> counts) {
  DenseMap<const BasicBlock *, int> toEnd;
  for (BasicBlock *block : post_order(&function)) {
    if (!counts(block))
      continue;
    int weight = 0;
    for (const BasicBlock *next : successors(block))
      weight = std::max(weight, toEnd.lookup(next));
    for (const Instruction &instruction : *block)
      weight += isProbe(instruction) ? 0 : ownWeightOf(instruction);
    toEnd[block] = weight;
  }
  return toEnd.lookup(&function.front());
}

void noteOwnWeight(Function &function) {
  int weight = heaviestPath(function, [](const BasicBlock *block) { return !block->isEHPad(); });
  function.addFnAttr(OWN_WEIGHT, std::to_string(weight));
}

std::optional<int> weightWithoutProbes(const Function &function) {
  int weight = 0;
  if (function.getFnAttribute(OWN_WEIGHT).getValueAsString().getAsInteger(10, weight))
    return std::nullopt;
  return weight;
}

StringRef functionBehind(const IntrinsicInst &call) {
  constexpr unsigned LONGEST_INLINE_COPY = 256;
  if (const auto *memory = dyn_cast<MemIntrinsic>(&call)) {
    const auto *length = dyn_cast<ConstantInt>(memory->getLength());
    if (length && length->getLimitedValue() <= LONGEST_INLINE_COPY)
      return "";
  }
  StringRef name = call.getCalledFunction()->getName().split('.').second.split('.').first;
  static constexpr StringLiteral called[] = {"memcpy", "memmove", "memset", "sin", "cos",  "tan",
                                             "pow",    "exp",     "exp2",   "log", "log2", "log10"};
  return is_contained(called, name) ? name : "";
}

bool isTrivial(StringRef symbol) {
  return startsWithAny(symbol, {"__errno_location",
                                "__ctype_",
                                "__cxa_guard_",
                                "__cxa_atexit",
                                "__cxa_allocate_",
                                "__kmpc_global_",
                                "__kmpc_for_static_",
                                "omp_get_",
                                "pthread_self",
                                "pthread_getspecific",
                                "pthread_attr_",
                                "pthread_mutexattr_",
                                "pthread_mutex_init",
                                "pthread_mutex_destroy",
                                "pthread_cond_init",
                                "pthread_cond_destroy",
                                "sigemptyset",
                                "sigfillset",
                                "sigaddset",
                                "sigismember",
                                "__profpass",
                                "__llvm_",
                                "__sanitizer_",
                                "__asan_",
                                "__tsan_",
                                "__msan_",
                                "__hwasan_",
                                "__ubsan_",
                                "__dfsan_",
                                "__cyg_profile_"});
}

bool isRoutine(const CallBase &call) {
  StringRef symbol = call.getCalledOperand()->stripPointerCasts()->getName();
  auto isStandardError = [](const Value *argument) {
    const auto *load = dyn_cast<LoadInst>(argument);
    return load && load->getPointerOperand()->getName() == "stderr";
  };
  return symbol == "free" || any_of(call.args(), isStandardError) ||
         startsWithAny(symbol, {"_Zdl",
                                "_Zda",
                                "_Znw",
                                "_Zna",
                                "_ZNSt7__cxx1112basic_string",
                                "_ZNKSt7__cxx1112basic_string",
                                "_ZNSt3__112basic_string",
                                "llvm.mem",
                                "memcmp",
                                "memchr",
                                "bcmp",
                                "strlen",
                                "strcmp",
                                "strncmp",
                                "strchr",
                                "strrchr",
                                "strcpy",
                                "strerror",
                                "feof",
                                "ferror",
                                "fileno",
                                "getenv"});
}

LoopKind kindOf(const Loop &loop, FunctionAnalysisManager &analyses) {
  constexpr int SMALL = 80;
  constexpr unsigned FEW_TRIPS = 64;
  Function &function = *loop.getHeader()->getParent();
  // Without optimisation, no loop's count is known.
  if (!loop.isInnermost() || function.hasOptNone())
    return LoopKind::OTHER;
  int weight = 0;
  bool scans = true;
  bool substantial = false;
  for (const BasicBlock *block : loop.getBlocks())
    for (const Instruction &instruction : *block) {
      weight += isOpenEnded(instruction) ? SMALL : weightOf(instruction);
      scans &= suitsScan(instruction, loop);
      substantial |= isSubstantial(instruction);
    }
  if (weight >= SMALL && substantial)
    return LoopKind::OTHER;
  ScalarEvolution &evolution = analyses.getResult<ScalarEvolutionAnalysis>(function);
  unsigned trips = evolution.getSmallConstantMaxTripCount(&loop);
  if (weight < SMALL && trips && trips <= FEW_TRIPS)
    return LoopKind::BRIEF;
  if (substantial || evolution.hasLoopInvariantBackedgeTakenCount(&loop))
    return LoopKind::OTHER;
  return weight < SMALL && scans ? LoopKind::BRIEF : LoopKind::IRREGULAR;
}

} // namespace pp
