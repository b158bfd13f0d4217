// Asks Clang to track source locations when it compiles without -g, so that sites get lines.
// A library apart from the pass, because opt and lld lack Clang's symbols.
#include "plugin/frontend.h"

#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace {

bool generatesHostCode(const clang::CompilerInstance &compiler) {
  const clang::LangOptions &language = compiler.getLangOpts();
  if (language.CUDAIsDevice || language.OpenMPIsTargetDevice || language.SYCLIsDevice)
    return false;
  switch (compiler.getFrontendOpts().ProgramAction) {
  case clang::frontend::EmitAssembly:
  case clang::frontend::EmitBC:
  case clang::frontend::EmitLLVM:
  case clang::frontend::EmitObj:
    return !compiler.getCodeGenOpts().DisableLLVMPasses;
  default:
    return false;
  }
}

class TrackLocations : public clang::PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  // The last hook before code generation reads its options. Returning false drops the action,
  // which has nothing more to do.
  bool ParseArgs(const clang::CompilerInstance &compiler,
                 const std::vector<std::string> & /*arguments*/) override {
    auto &options = const_cast<clang::CodeGenOptions &>(compiler.getCodeGenOpts());
    __profpass_borrowed_locations =
        generatesHostCode(compiler) && options.getDebugInfo() == llvm::codegenoptions::NoDebugInfo;
    if (__profpass_borrowed_locations)
      options.setDebugInfo(llvm::codegenoptions::LocTrackingOnly);
    return false;
  }

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance & /*compiler*/,
                                                        llvm::StringRef /*file*/) override {
    return nullptr;
  }
};

const clang::FrontendPluginRegistry::Add<TrackLocations>
    registration("profpass", "Tracks source locations for profpass");

} // namespace
