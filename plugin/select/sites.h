// The sites of one module: what selection finds, and what the later steps instrument.
#pragma once

#include "plugin/ir/names.h"
#include "profpass/abi.h"

#include <vector>

namespace pp {

struct Site {
  // Exactly one of these is set.
  Function *body = nullptr;
  CallBase *call = nullptr;

  profpass_kind kind = PROFPASS_KIND_FUNCTION;
  profpass_activity activity = PROFPASS_ACTIVITY_WORKING;
  profpass_api api = PROFPASS_API_NONE;
  profpass_shape shape = PROFPASS_SHAPE_TIMED;
  bool silent = false;
  bool sweptUp = false; // no annotation or rule names it
  unsigned families = 0;
  unsigned slot = 0;
  std::string name;
  std::string symbol;
  std::string function;
  std::string op;
  Place place;

  SmallVector<unsigned, 2> byteFactors; // indices of IR arguments
  bool resultBytes = false;
  unsigned itemSize = 0;     // the index of the argument by which the result is multiplied, or 0
  unsigned peekFlags = 0;    // the index of the argument that may hold MSG_PEEK, or 0
  bool yieldsToBody = false; // idle if the file that defines the callee has probes in its body
};

// See `rules` in profpass_module.
struct RuleUse {
  std::string text;
  std::string used; // empty if there is nothing to tell
};

struct Selection {
  std::vector<Site> sites;
  // Exported functions with probes in their bodies, at which other files' call sites yield.
  std::vector<const GlobalValue *> probedBodies;
  RuleUse rules;
};

} // namespace pp
