// Gets from Clang what it would not put into the IR: source locations without -g, which functions
// the program's own headers declare, and in older Clangs the annotations of declarations,
// constructors and destructors. A library apart from the pass, because opt and lld lack Clang's
// symbols.
#include "plugin/load/frontend.h"

#include "plugin/ir/versions.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/Mangle.h"
#include "clang/Frontend/CompilerInstance.h"
#include "clang/Frontend/FrontendAction.h"
#include "clang/Frontend/FrontendPluginRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

namespace pp {
namespace {

using namespace clang;

bool generatesCode(const CompilerInstance &compiler) {
  switch (compiler.getFrontendOpts().ProgramAction) {
  case frontend::EmitAssembly:
  case frontend::EmitBC:
  case frontend::EmitLLVM:
  case frontend::EmitObj:
    return !compiler.getCodeGenOpts().DisableLLVMPasses;
  default:
    return false;
  }
}

class NearbyFunctions {
public:
  NearbyFunctions(const SourceManager &sources, ASTNameGenerator &names)
      : sources(sources), names(names), home(directoryOf(sources.getMainFileID())) {}

  void visitScope(const DeclContext &scope) {
    for (const Decl *declaration : scope.noload_decls()) {
      const auto *function = dyn_cast<FunctionDecl>(declaration);
      if (function ? !function->isUsed(false) || function->isDefined() || function->isTemplated()
                   : !isa<NamespaceDecl, LinkageSpecDecl, CXXRecordDecl>(declaration))
        continue;
      if (!isNearby(sources.getFileID(sources.getExpansionLoc(declaration->getLocation()))))
        continue;
      std::vector<std::string> &symbols = frontendNotes().declaredNearby;
      if (!function)
        visitScope(*cast<DeclContext>(declaration));
      else if (isa<CXXConstructorDecl, CXXDestructorDecl>(function))
        llvm::append_range(symbols, names.getAllManglings(function));
      else
        symbols.push_back(names.getName(function));
    }
  }

private:
  std::string directoryOf(FileID file) const {
    llvm::SmallString<256> path(sources.getFilename(sources.getLocForStartOfFile(file)));
    if (llvm::sys::fs::make_absolute(path))
      return "";
    llvm::sys::path::remove_dots(path, true);
    return llvm::sys::path::parent_path(path).str();
  }

  // A header that is named in quotes, in the source's directory or one step from it.
  bool isNearby(FileID file) {
    auto [known, isNew] = nearby.try_emplace(file);
    SourceLocation name = sources.getIncludeLoc(file);
    if (!isNew || name.isInvalid() || *sources.getCharacterData(name) != '"' ||
        sources.isInSystemHeader(sources.getLocForStartOfFile(file)))
      return known->second;
    std::string directory = directoryOf(file);
    StringRef above = llvm::sys::path::parent_path(directory);
    StringRef aboveHome = llvm::sys::path::parent_path(home);
    return known->second = above == aboveHome || above == home || directory == aboveHome;
  }

  const SourceManager &sources;
  ASTNameGenerator &names;
  std::string home;
  llvm::DenseMap<FileID, bool> nearby;
};

struct AnnotationCollector {
  static void visitScope(const DeclContext &scope, ASTNameGenerator &names) {
    for (const Decl *declaration : scope.decls())
      visit(*declaration, names);
  }

  static void visit(const Decl &declaration, ASTNameGenerator &names) {
    if (const auto *function = dyn_cast<FunctionDecl>(&declaration))
      collect(*function, names);
    if (const auto *scope = dyn_cast<DeclContext>(&declaration))
      visitScope(*scope, names);
    if (const auto *generic = dyn_cast<FunctionTemplateDecl>(&declaration))
      visitInstances(*generic, names);
    if (const auto *generic = dyn_cast<ClassTemplateDecl>(&declaration))
      visitInstances(*generic, names);
  }

  template <typename Template>
  static void visitInstances(const Template &generic, ASTNameGenerator &names) {
    if (generic.isCanonicalDecl())
      for (const Decl *instance : generic.specializations())
        visit(*instance, names);
  }

  static void collect(const FunctionDecl &function, ASTNameGenerator &names) {
    bool structor = isa<CXXConstructorDecl>(function) || isa<CXXDestructorDecl>(function);
    if (!function.hasAttr<AnnotateAttr>() || function.isTemplated() ||
        (function.isDefined() && !structor))
      return;
    std::vector<std::string> symbols =
        structor ? names.getAllManglings(&function) : std::vector{names.getName(&function)};
    PresumedLoc place =
        function.getASTContext().getSourceManager().getPresumedLoc(function.getLocation());
    if (place.isInvalid())
      return;
    for (const AnnotateAttr *annotation : function.specific_attrs<AnnotateAttr>())
      for (const std::string &symbol : symbols)
        frontendNotes().droppedAnnotations.push_back(
            {symbol, annotation->getAnnotation().str(), place.getFilename(), place.getLine()});
  }
};

class Collector : public ASTConsumer {
  void HandleTranslationUnit(ASTContext &context) override {
    if (context.getDiagnostics().hasErrorOccurred())
      return;
    ASTNameGenerator names(context);
    NearbyFunctions(context.getSourceManager(), names)
        .visitScope(*context.getTranslationUnitDecl());
    if (CLANG_DROPS_ANNOTATIONS)
      AnnotationCollector::visitScope(*context.getTranslationUnitDecl(), names);
  }
};

void borrowLocations(const CompilerInstance &compiler) {
  auto &options = const_cast<CodeGenOptions &>(compiler.getCodeGenOpts());
  const LangOptions &language = compiler.getLangOpts();
  using Level = decltype(options.getDebugInfo());
  if (!CLANG_COPIES_OPTIONS && options.getDebugInfo() == Level::NoDebugInfo &&
      !language.CUDAIsDevice && !isForOpenMPDevice(language) && !language.SYCLIsDevice) {
    options.setDebugInfo(Level::LocTrackingOnly);
    options.DebugColumnInfo = false; // so that a line's instructions share one location
    frontendNotes().borrowedLocations = true;
  }
}

class Action : public PluginASTAction {
  ActionType getActionType() override { return AddBeforeMainAction; }

  // The last hook before code generation starts. Returning false drops the action.
  bool ParseArgs(const CompilerInstance &compiler,
                 const std::vector<std::string> & /*arguments*/) override {
    frontendNotes() = {};
    if (!generatesCode(compiler))
      return false;
    borrowLocations(compiler);
    return true;
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance & /*compiler*/,
                                                 StringRef /*file*/) override {
    return std::make_unique<Collector>();
  }
};

const FrontendPluginRegistry::Add<Action> registration("profpass", "profpass's front-end part");

} // namespace
} // namespace pp
