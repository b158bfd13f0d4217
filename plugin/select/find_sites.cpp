// Finds a module's sites.
//
// A catalogued call inside a library's inline function, or a thin wrapper, belongs to the user's
// line that led there. So each such line gets private copies of the functions on the way, and the
// site stands in a copy:
//
//   std::lock_guard g(m);  ->  lock_guard.copy -> mutex::lock.copy -> [pthread_mutex_lock]
//
// The shared originals get probes only if something else still leads to them, and those of the C++
// library never.
#include "plugin/select/find_sites.h"

#include "plugin/ir/remarks.h"
#include "plugin/select/paths.h"
#include "plugin/select/pointers.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Cloning.h"

namespace pp {
namespace {

SmallVector<CallBase *, 16> callsIn(Function &function) {
  SmallVector<CallBase *, 16> calls;
  for (Instruction &instruction : instructions(function))
    if (isa<CallInst>(instruction) || isa<InvokeInst>(instruction))
      calls.push_back(cast<CallBase>(&instruction));
  return calls;
}

// The IR index of the source's argument `number`, or negative if it is no integer or is uncertain.
// A struct passed in registers may take any number of IR arguments. They alone lack `noundef`.
int findArgument(StringRef symbol, const FunctionType &type, const AttributeList &attributes,
                 unsigned number) {
  unsigned count = type.getNumParams();
  unsigned first = count && attributes.hasParamAttr(0, Attribute::StructRet);
  int listed = parameterCount(symbol);
  if (listed >= 0 && count - first > static_cast<unsigned>(listed) &&
      attributes.hasParamAttr(first, Attribute::Dereferenceable) && startsWith(symbol, "_ZN"))
    first++; // this
  unsigned index = first + number - 1;
  if (index >= count || !type.getParamType(index)->isIntegerTy())
    return -1;
  if (attributes.hasAttrSomewhere(Attribute::NoUndef))
    for (unsigned i = first; i <= index; i++)
      if (!attributes.hasParamAttr(i, Attribute::NoUndef))
        return -1;
  return static_cast<int>(index);
}

// `code` is the site's function or call.
template <typename Code> void applyByteRule(Site &site, const pp_rule *rule, const Code &code) {
  if (!rule || !rule->bytes_args[0])
    return;
  site.resultBytes = false;
  for (unsigned number : rule->bytes_args) {
    if (!number)
      continue;
    int index = findArgument(site.symbol, *code.getFunctionType(), code.getAttributes(), number);
    if (index < 0) {
      remarkMissed(code, "no bytes for '" + site.name + "': arg" + Twine(number) +
                             " of the rule on line " + Twine(rule->line) +
                             " is missing, is no integer, or follows a struct passed by value");
      site.byteFactors.clear();
      return;
    }
    site.byteFactors.push_back(index);
  }
}

template <typename Code> void remarkSkipped(const Code &at, StringRef name, const Twine &reason) {
  remarkMissed(at, "skipped '" + name + "': " + reason);
}

std::string skippedBy(const pp_rule &rule) {
  return "the rule on line " + std::to_string(rule.line) + " says so";
}

class Selector {
public:
  Selector(Module &module, Classifier &classifier) : module(module), classifier(classifier) {}

  Selection run() {
    std::vector<Function *> definitions;
    for (Function &function : module)
      if (!function.isDeclaration())
        definitions.push_back(&function);
    exposePointerCalls(module, classifier);
    leadsToSites = findPathsToSites(module, classifier);
    for (Function *function : definitions)
      if (!leadsToSites.count(function))
        visitFunction(*function);
    for (Function *function : definitions)
      if (leadsToSites.count(function) && isStillReached(*function, leadsToSites))
        visitFunction(*function);
    return std::move(selection);
  }

private:
  // The user's call on whose behalf library code is visited, and the copies made for it.
  struct Origin {
    CallBase &call;
    DenseMap<Function *, Function *> copies;
  };

  void noteProbedBody(const Function &function) {
    SmallVector<const GlobalValue *, 2> symbols = {&function};
    append_range(symbols, classifier.aliasesOf(function));
    for (const GlobalValue *symbol : symbols)
      if (!symbol->isDiscardableIfUnused())
        selection.probedBodies.push_back(symbol);
  }

  void visitFunction(Function &function) {
    const Treatment &treatment = classifier.treatmentOf(function);
    if (treatment.role == Treatment::LIBRARY || treatment.role == Treatment::CATALOGUED)
      return;
    if (treatment.skipped)
      remarkSkipped(function, treatment.name, skippedBy(*treatment.rule));
    if (treatment.role == Treatment::BODY)
      selectBody(function, treatment);
    if (function.hasFnAttribute(Attribute::Naked))
      return;
    remarkTakenAddresses(function);
    for (CallBase *call : callsIn(function)) {
      Origin origin{*call, DenseMap<Function *, Function *>()};
      visitCall(*call, origin, "");
    }
  }

  void remarkTakenAddresses(Function &function) {
    if (!module.getContext().getDiagHandlerPtr()->isMissedOptRemarkEnabled("profpass"))
      return;
    for (const Instruction &instruction : instructions(function)) {
      const auto *call = dyn_cast<CallBase>(&instruction);
      for (const Use &operand : instruction.operands()) {
        const auto *target = dyn_cast<Function>(operand->stripPointerCasts());
        if (target && !(call && call->isCallee(&operand)) && !isa<ICmpInst>(instruction) &&
            hasCallSites(classifier.treatmentOf(*target)))
          remarkSkipped(instruction, classifier.treatmentOf(*target).name,
                        "a call through this pointer is seen only in this file");
      }
    }
  }

  // A complete or deleting constructor or destructor calls the variant that has the user's code.
  static bool forwardsToVariant(Function &function) {
    return function.hasGlobalUnnamedAddr() && any_of(callsIn(function), [&](const CallBase *call) {
             const Function *callee = calleeOf(*call);
             return callee && areVariants(function.getName(), callee->getName());
           });
  }

  void selectBody(Function &function, const Treatment &treatment) {
    if (function.hasFnAttribute(Attribute::Naked))
      return remarkSkipped(function, treatment.name, "a naked function has no room for probes");
    if (!treatment.sweptUp)
      noteProbedBody(function);
    if (forwardsToVariant(function))
      return;
    Site site;
    site.body = &function;
    site.sweptUp = treatment.sweptUp;
    site.kind = treatment.kind;
    site.activity = profpass_activity_of(site.kind);
    site.name = site.function = treatment.name;
    site.symbol = function.getName().str();
    site.place = treatment.place;
    applyByteRule(site, treatment.rule, function);
    remarkDone(function, "instrumented '" + site.name + "' (" + kindName(site.kind) + ")");
    add(std::move(site));
  }

  // Returns whether the call is a site or leads to one.
  bool visitCall(CallBase &call, Origin &origin, const std::string &facade) {
    Function *callee = calleeOf(call);
    if (!callee || callee->isIntrinsic())
      return false;
    if (leadsToSites.count(callee)) {
      Function *copy = copyOf(*callee, origin, facade);
      if (copy)
        redirect(call, *copy);
      return copy;
    }
    size_t sitesBefore = selection.sites.size();
    const Treatment &treatment = classifier.treatmentOf(*callee);
    if (hasCallSites(treatment) && (&call == &origin.call || !takesOwnCallsOnly(treatment)))
      selectCall(call, *callee, origin.call, facade);
    else if (treatment.skipped && callee->isDeclaration())
      remarkSkipped(origin.call, treatment.name, skippedBy(*treatment.rule));
    return selection.sites.size() > sitesBefore;
  }

  // Null if rules skip every site in it.
  Function *copyOf(Function &library, Origin &origin, std::string facade) {
    if (auto known = origin.copies.find(&library); known != origin.copies.end())
      return known->second;
    std::string name = bareName(classifier.treatmentOf(library).name);
    if (facade.empty() && isFacadeName(name))
      facade = name;

    ValueToValueMapTy mapping;
    Function *copy = CloneFunction(&library, mapping);
    copy->setLinkage(GlobalValue::InternalLinkage);
    copy->setComdat(nullptr);
    copy->addFnAttr(COPY);
    origin.copies[&library] = copy;
    bool needed = false;
    for (CallBase *inner : callsIn(*copy))
      needed |= visitCall(*inner, origin, facade);
    if (needed)
      return copy;
    origin.copies[&library] = nullptr;
    copy->eraseFromParent();
    return nullptr;
  }

  static void redirect(CallBase &call, Function &target) {
    call.setCalledOperand(
        ConstantExpr::getPointerCast(&target, call.getCalledOperand()->getType()));
  }

  static void applyRow(Site &site, const Row &row) {
    site.kind = row.kind;
    site.activity = row.activity;
    site.api = row.api;
    site.shape = row.shape;
    site.silent = row.flags & SILENT;
    site.resultBytes = (row.flags & RESULT_BYTES) && site.call->getType()->isIntegerTy();
    if (row.api == PROFPASS_API_STDIO && site.call->arg_size() > 3)
      site.itemSize = site.call->arg_size() - 3;
    if (row.flags & MAY_PEEK)
      site.peekFlags = StringRef(row.signature).rfind('i');
    site.families = row.families;
    site.op = row.op;
    if (row.flags & NAMED_BY_OP)
      site.name = row.op;
    else if (row.flags & CUDA_SPELLINGS)
      site.name = row.pattern;
    else
      site.name = bareName(site.name);
  }

  void selectCall(CallBase &call, const Function &callee, const CallBase &userCall,
                  const std::string &facade) {
    const Treatment &treatment = classifier.treatmentOf(callee);
    bool catalogued = treatment.role == Treatment::CATALOGUED;
    Site site;
    site.call = &call;
    site.kind = treatment.kind;
    site.activity = profpass_activity_of(site.kind);
    site.name = treatment.name;
    site.symbol = callee.getName().ltrim('\1').str();
    site.function = classifier.treatmentOf(sourceFunction(*userCall.getFunction())).name;
    site.place = placeOf(userCall);
    site.yieldsToBody = !catalogued && callee.isDeclarationForLinker();
    if (catalogued) {
      applyRow(site, *treatment.match.row);
      if (!facade.empty())
        site.name = facade;
      if (const char *objection = treatment.match.objection(call))
        return remarkSkipped(userCall, site.name, objection);
    }
    if (call.isMustTailCall())
      return remarkSkipped(userCall, site.name, "nothing may follow a musttail call");
    if (call.hasFnAttr(Attribute::ReturnsTwice))
      return remarkSkipped(userCall, site.name, "it can return twice");

    const pp_rule *rule = classifier.ruleFor(site.symbol, site.name, site.place, catalogued);
    if (rule && rule->action != PP_RULE_SELECT)
      return remarkSkipped(userCall, site.name, skippedBy(*rule));
    if (rule && !isSweeping(*rule) && rule->kind != PROFPASS_KIND_FUNCTION &&
        rule->kind != site.kind) {
      site.kind = rule->kind;
      site.activity = profpass_activity_of(site.kind);
    }
    if (site.shape == PROFPASS_SHAPE_TIMED)
      applyByteRule(site, rule, call);
    remarkDone(userCall, (site.silent ? "watching" : "instrumented") + Twine(" call to '") +
                             site.name + "' (" + kindName(site.kind) + ")");
    add(std::move(site));
  }

  void add(Site site) {
    if (site.kind != PROFPASS_KIND_FUNCTION)
      site.families |= 1U << PROFPASS_FAMILY_CALLERS;
    selection.sites.push_back(std::move(site));
  }

  Module &module;
  Classifier &classifier;
  DenseSet<const Function *> leadsToSites;
  Selection selection;
};

} // namespace

Selection selectSites(Module &module, Classifier &classifier) {
  return Selector(module, classifier).run();
}

} // namespace pp
