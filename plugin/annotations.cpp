// Reads annotate("profile") and annotate("profile:KIND").
#include "plugin/annotations.h"

#include "plugin/remarks.h"

namespace pp {
namespace {

// The fields of an entry of llvm.global.annotations.
enum { ANNOTATED, ANNOTATION_TEXT, ANNOTATION_FILE, ANNOTATION_LINE };

GlobalVariable *stringGlobal(const Constant &entry, unsigned field) {
  return dyn_cast<GlobalVariable>(entry.getOperand(field)->stripPointerCasts());
}

StringRef stringField(const Constant &entry, unsigned field) {
  const GlobalVariable *global = stringGlobal(entry, field);
  const auto *data = global && global->hasInitializer()
                         ? dyn_cast<ConstantDataArray>(global->getInitializer())
                         : nullptr;
  return data && data->isCString() ? data->getAsCString() : "";
}

profpass_kind parseKind(StringRef text) {
  for (int i = 0; i < PROFPASS_KIND_COUNT; i++) {
    auto kind = static_cast<profpass_kind>(i);
    if (kind != PROFPASS_KIND_REGION && text.trim().equals_insensitive(kindName(kind)))
      return kind;
  }
  return PROFPASS_KIND_COUNT;
}

// Returns whether the entry is ours.
bool readEntry(const Module &module, const Constant &entry, Annotations &annotations) {
  auto *function = dyn_cast<Function>(entry.getOperand(ANNOTATED)->stripPointerCastsAndAliases());
  auto [word, kindText] = stringField(entry, ANNOTATION_TEXT).split(':');
  if (!function || word != "profile")
    return false;
  const auto *line = dyn_cast<ConstantInt>(entry.getOperand(ANNOTATION_LINE));
  Place place{absolutePath(module, stringField(entry, ANNOTATION_FILE)),
              line ? static_cast<unsigned>(line->getZExtValue()) : 0};
  profpass_kind kind = kindText.empty() ? PROFPASS_KIND_FUNCTION : parseKind(kindText);
  if (kind == PROFPASS_KIND_COUNT)
    reportError(module, place.file + ":" + Twine(place.line) +
                            ": unknown kind in \"profile:" + kindText +
                            "\"; expected function, send, recv, collective, wait, lock, offload "
                            "or spawn");
  else if (kind != PROFPASS_KIND_FUNCTION || !annotations.count(function))
    annotations[function] = {kind, place};
  return true;
}

} // namespace

StringRef kindName(profpass_kind kind) {
#define PP_KIND_NAME(upper, name) name,
  static constexpr StringLiteral names[] = {PROFPASS_KINDS(PP_KIND_NAME)};
#undef PP_KIND_NAME
  return names[kind];
}

Annotations takeAnnotations(Module &module) {
  Annotations annotations;
  GlobalVariable *table = module.getNamedGlobal("llvm.global.annotations");
  auto *entries =
      table && table->hasInitializer() ? dyn_cast<ConstantArray>(table->getInitializer()) : nullptr;
  if (!entries)
    return annotations;

  SmallVector<Constant *, 8> others;
  for (Value *operand : entries->operands()) {
    auto *entry = cast<Constant>(operand);
    if (entry->getNumOperands() <= ANNOTATION_LINE || !readEntry(module, *entry, annotations))
      others.push_back(entry);
  }
  if (others.size() == entries->getNumOperands())
    return annotations;

  if (!others.empty()) {
    auto *type = ArrayType::get(others.front()->getType(), others.size());
    auto *rest = new GlobalVariable(module, type, false, GlobalValue::AppendingLinkage,
                                    ConstantArray::get(type, others));
    rest->setSection(table->getSection());
    rest->takeName(table);
  }
  table->eraseFromParent();
  for (const auto &annotated : annotations)
    annotated.first->removeDeadConstantUsers();
  return annotations;
}

} // namespace pp
