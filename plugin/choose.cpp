// Decides what each function is to the profiler, from annotations, rules and the catalogue.
#include "plugin/choose.h"

namespace pp {
namespace {

// Kinds other than FUNCTION go by the calling line where they can. A virtual function (which Clang
// marks unnamed_addr) or one whose address is taken has calls that cannot be seen. An inline
// function must be treated alike in every file, whichever of them takes its address.
bool needsBodyProbes(const Function &function, profpass_kind kind) {
  return kind == PROFPASS_KIND_FUNCTION || function.hasGlobalUnnamedAddr() ||
         (function.hasAddressTaken() && !function.isWeakForLinker() &&
          !function.hasAvailableExternallyLinkage());
}

} // namespace

bool isSweeping(const pp_rule &rule) {
  return rule.on_file || StringRef(rule.pattern) == "*";
}

Chooser::Chooser(const Module &module, const pp_rules &rules, Annotations annotations)
    : rules(rules), annotations(std::move(annotations)),
      mainFile(rules.count ? absolutePath(module, module.getSourceFileName()) : "") {}

const pp_rule *Chooser::ruleFor(StringRef symbol, const std::string &name, const Place &place,
                                bool catalogued) const {
  if (!rules.count || (catalogued && rules.functions_only))
    return nullptr;
  const std::string &file = place.file.empty() ? mainFile : place.file;
  return pp_rules_match(&rules, symbol.str().c_str(), name.c_str(), file.c_str());
}

const Choice &Chooser::choiceFor(const Function &function) {
  auto known = choices.find(&function);
  if (known == choices.end())
    known = choices.emplace(&function, choose(function)).first;
  return known->second;
}

Choice Chooser::choose(const Function &function) const {
  Choice choice;
  if (function.isIntrinsic())
    return choice;
  choice.name = readableName(function.getName());
  std::string bare = bareName(choice.name);
  auto annotation = annotations.find(&function);
  // A thunk inherits the annotation of the function that it calls.
  bool annotated = annotation != annotations.end() && !isCompilerMade(function);
  bool defined = !function.isDeclaration();

  choice.match = findInCatalogue(function, bare);
  if (choice.match.row && !(annotated && defined)) {
    choice.role = Choice::CATALOGUED;
    return choice;
  }
  bool library = defined && function.isDiscardableIfUnused() && isLibraryName(bare);
  choice.role = library ? Choice::LIBRARY : Choice::ORDINARY;
  if (!annotated && (!rules.count || isCompilerMade(function)))
    return choice;

  choice.place = placeOf(function);
  if (annotated) {
    choice.kind = annotation->second.kind;
    if (choice.place.file.empty())
      choice.place = annotation->second.place;
  }
  choice.rule = ruleFor(function.getName(), choice.name, choice.place, false);
  if (choice.rule && choice.rule->action != PP_RULE_SELECT) {
    choice.skipped = annotated;
    return choice;
  }
  if (choice.rule && !isSweeping(*choice.rule)) {
    choice.kind = choice.rule->kind;
  } else if (!annotated) {
    if (!choice.rule || library || function.isDeclarationForLinker() ||
        startsWith(choice.name, "profpass_"))
      return choice;
    choice.kind = choice.rule->kind;
    choice.sweptUp = true;
  }
  bool inBody = defined && (annotated || choice.sweptUp || needsBodyProbes(function, choice.kind));
  choice.role = inBody ? Choice::BODY : Choice::CALLS;
  return choice;
}

} // namespace pp
