// Registers the plugin's passes and runs their steps: select sites, emit their descriptors and
// place probes before any optimisation; lower the probes after all of it; add the marks and the
// start-up code last.
#include "plugin/emit/atomics.h"
#include "plugin/emit/control.h"
#include "plugin/emit/counts.h"
#include "plugin/emit/descriptors.h"
#include "plugin/emit/exits.h"
#include "plugin/emit/expand.h"
#include "plugin/emit/lower.h"
#include "plugin/emit/marks.h"
#include "plugin/emit/openmp.h"
#include "plugin/emit/probes.h"
#include "plugin/emit/slots.h"
#include "plugin/emit/startup.h"
#include "plugin/emit/tails.h"
#include "plugin/ir/remarks.h"
#include "plugin/load/frontend.h"
#include "plugin/select/find_sites.h"
#include "plugin/select/headers.h"
#include "plugin/select/rule_use.h"

#include "llvm/IR/DebugInfo.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

#include <dlfcn.h>

namespace pp {

FrontendNotes &frontendNotes() {
  static FrontendNotes notes;
  return notes;
}

namespace {

constexpr StringLiteral DONE_MARK = "profpass.instrumented";

cl::opt<std::string> rulesOption("profpass-rules", cl::value_desc("file"),
                                 cl::desc("profpass's rules file; overrides PROFPASS_RULES"));

bool readRules(const Module &module, pp_rules &rules) {
  const char *path = rulesOption.empty() ? std::getenv("PROFPASS_RULES") : rulesOption.c_str();
  char error[1024];
  if (!path || !*path || pp_rules_read(&rules, path, error, sizeof error))
    return true;
  reportError(module, error);
  return false;
}

// Such a program must give the same answer as without the plugin, and leave no profile.
bool isBuildSystemCheck(const Module &module) {
  SmallString<256> directory;
  if (sys::fs::current_path(directory))
    directory.clear();
  StringRef source = module.getSourceFileName();
  std::string paths = (directory + "/ /" + source).str();
  return sys::path::stem(source) == "conftest" ||
         any_of(ArrayRef<StringRef>(
                    {"/CMakeFiles/CMakeTmp/", "/CMakeFiles/CMakeScratch/", "/meson-private/"}),
                [&](StringRef part) { return StringRef(paths).contains(part); });
}

const char *reasonToLeaveAlone(const Module &module) {
  Triple target(module.getTargetTriple());
  if (module.getModuleFlag("openmp-device") || target.isNVPTX() || target.isAMDGPU())
    return "it is device code";
  if (!target.isOSLinux() || !(target.isX86() || target.getArch() == Triple::aarch64) ||
      module.getDataLayout().getPointerSize() != sizeof(uint64_t))
    return "only 64-bit Linux on x86-64 and AArch64 is supported";
  if (isBuildSystemCheck(module))
    return "it is a build system's check";
  return nullptr;
}

// What the first pass leaves for the last, which marks the code.
using Notes = std::shared_ptr<std::optional<Frames>>;

// Marks need glibc's control block, which such a program lacks or makes for itself.
bool suitsMarks(const Module &module) {
  const Function *start = module.getFunction("_start");
  return Triple(module.getTargetTriple()).isGNUEnvironment() && !isFreestanding() &&
         module.getCodeModel() != CodeModel::Kernel && (!start || start->isDeclaration()) &&
         !StringRef(module.getModuleInlineAsm()).contains("_start:");
}

bool instrument(Module &module, const Notes &notes) {
  if (module.getNamedMetadata(DONE_MARK))
    return false;
  if (const char *reason = reasonToLeaveAlone(module)) {
    auto first = find_if(module, [](const Function &function) { return !function.empty(); });
    if (first != module.end())
      remarkMissed(*first, Twine("skipped this file: ") + reason);
    return false;
  }
  pp_rules rules{};
  if (!readRules(module, rules))
    return false;
  Annotations annotations = takeAnnotations(module);
  bool changed = mendOpenMPCalls(module) || !annotations.empty();
  Classifier classifier(module, rules, std::move(annotations));
  Selection selection = selectSites(module, classifier);
  selection.rules = findRuleUse(rules, selection.sites, classifier);

  std::vector<Constant *> descriptors;
  GlobalVariable *descriptor = nullptr;
  if (!selection.sites.empty()) {
    chooseSlots(selection.sites);
    descriptor = emitDescriptors(module, selection, descriptors);
    placeProbes(selection.sites, descriptors);
  }
  countAtomicsIfAsked(module);
  if (placeControlHooks(module, descriptor) && !descriptor)
    descriptor = emitDescriptors(module, selection, descriptors);
  if (suitsMarks(module))
    notes->emplace(module, classifier, selection.rules);
  pp_rules_free(&rules);
  if (!descriptor)
    return changed || *notes;
  keepCyclesInlinable(module);
  requireStartup(module, *descriptor);
  module.getOrInsertNamedMetadata(DONE_MARK);
  return true;
}

void mark(Module &module, Frames &frames, FunctionAnalysisManager &analyses) {
  Constant *places = placeMarks(module, frames, analyses);
  if (!places)
    return;
  GlobalVariable *descriptor = requiredDescriptor(module);
  if (std::vector<Constant *> none; !descriptor) {
    descriptor = emitDescriptors(module, {{}, {}, frames.rules}, none);
    requireStartup(module, *descriptor);
  }
  setPlaces(*descriptor, *places);
  module.getOrInsertNamedMetadata(DONE_MARK);
}

// Leaves the module as it would be had the plugin not asked for locations, or made them.
bool returnLocations(Module &module, bool made) {
  if (!std::exchange(frontendNotes().borrowedLocations, false) && !made)
    return false;
  StripDebugInfo(module);
  if (NamedMDNode *flags = module.getModuleFlagsMetadata()) {
    SmallVector<MDNode *, 8> all(flags->operands());
    flags->clearOperands();
    for (MDNode *flag : all)
      if (cast<MDString>(flag->getOperand(1))->getString() != "Debug Info Version")
        flags->addOperand(flag);
  }
  return true;
}

PreservedAnalyses preserved(bool changed) {
  return changed ? PreservedAnalyses::none() : PreservedAnalyses::all();
}

struct InstrumentPass : PassInfoMixin<InstrumentPass> {
  explicit InstrumentPass(Notes notes) : notes(std::move(notes)) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &module, ModuleAnalysisManager & /*analyses*/) const {
    bool changed = instrument(module, notes);
    return preserved((!*notes && returnLocations(module, false)) || changed);
  }
  Notes notes;
};

// Each function is reduced before it is inlined, and loops lose their counts before they are
// vectorised.
struct ReducePass : PassInfoMixin<ReducePass> {
  static PreservedAnalyses run(Function &function, FunctionAnalysisManager & /*analyses*/) {
    return preserved(reduceToCounts(function));
  }
};

struct GatherPass : PassInfoMixin<GatherPass> {
  static PreservedAnalyses run(Function &function, FunctionAnalysisManager &analyses) {
    return preserved(gatherCounts(function, analyses));
  }
};

struct LowerPass : PassInfoMixin<LowerPass> {
  explicit LowerPass(bool optimising) : optimising(optimising) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) const {
    auto &proxy = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module);
    bool changed = lowerProbes(module, optimising, proxy.getManager());
    if (changed)
      securePersonalities(module);
    return preserved(fillSites(module) || changed);
  }
  bool optimising;
};

struct FinishPass : PassInfoMixin<FinishPass> {
  explicit FinishPass(Notes notes) : notes(std::move(notes)) {}
  static bool isRequired() { return true; }
  PreservedAnalyses run(Module &module, ModuleAnalysisManager &analyses) const {
    auto &proxy = analyses.getResult<FunctionAnalysisManagerModuleProxy>(module);
    bool changed = notes->has_value();
    if (changed)
      mark(module, **notes, proxy.getManager());
    changed |= returnLocations(module, *notes && (*notes)->madeLocations);
    notes->reset();
    if (!emitStartup(module))
      return preserved(changed);
    finishSegmentLoads(module);
    return preserved(true);
  }
  Notes notes;
};

// Probes and marks for AArch64 hold inline assembly, and flang sets up no parser for it.
void enableAssembly() {
  if (void *enable = dlsym(RTLD_DEFAULT, "LLVMInitializeAArch64AsmParser"))
    reinterpret_cast<void (*)()>(enable)();
}

void registerPasses(PassBuilder &builder) {
  enableAssembly();
  Notes notes = std::make_shared<std::optional<Frames>>();
  builder.registerPipelineStartEPCallback(
      [&builder, notes](ModulePassManager &passes, OptimizationLevel) {
        passes.addPass(InstrumentPass(notes));
        // Callbacks run in the order of registration, and by now Clang has registered its
        // sanitizers.
        builder.registerOptimizerLastEPCallback(
            [notes](ModulePassManager &last, auto...) { last.addPass(FinishPass(notes)); });
      });
  builder.registerScalarOptimizerLateEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(ReducePass()); });
  builder.registerVectorizerStartEPCallback(
      [](FunctionPassManager &passes, OptimizationLevel) { passes.addPass(GatherPass()); });
  // Newer LLVMs also pass the phase of LTO.
  builder.registerOptimizerLastEPCallback(
      [](ModulePassManager &passes, OptimizationLevel level, auto...) {
        passes.addPass(LowerPass(level.getSpeedupLevel() > 0));
      });
  builder.registerPipelineParsingCallback(
      [notes](StringRef name, ModulePassManager &passes, ArrayRef<PassBuilder::PipelineElement>) {
        if (name != "profpass")
          return false;
        passes.addPass(InstrumentPass(notes));
        passes.addPass(LowerPass(true));
        passes.addPass(FinishPass(notes));
        return true;
      });
}

} // namespace
} // namespace pp

// A fork that does not give its name still shows, as a rule, in the numbers of these two, which
// come last among the intrinsics of all targets and among the attributes.
extern "C" __attribute__((visibility("default"))) bool profpassFitsCompiler() {
  using namespace llvm;
  return Intrinsic::getBaseName(Intrinsic::xray_typedevent) == "llvm.xray.typedevent" &&
         Attribute::getAttrKindFromName("vscale_range") == Attribute::VScaleRange;
}

extern "C" __attribute__((visibility("default"))) llvm::PassPluginLibraryInfo
llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "profpass", PROFPASS_VERSION, pp::registerPasses};
}
