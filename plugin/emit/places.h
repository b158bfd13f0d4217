// Numbers a module's places, and emits their table.
#pragma once

#include "plugin/select/frames.h"

#include <array>

namespace pp {

// For a library's code around the user's: the place from which the function was called.
constexpr uint32_t OUTER_PLACE = UINT32_MAX;

class Places {
public:
  // An index, which equal places share.
  uint32_t add(const UserFrame &frame, StringRef within, profpass_activity activity);

  // Whether two places are plain code of one function, so that they differ only in their lines.
  bool areNeighbours(uint32_t first, uint32_t second) const;

  // A place that is in several machine functions keeps the highest.
  void setCost(const StoreInst &mark, uint32_t percent);

  // Returns the profpass_places of those that the stores name, whose indices become numbers.
  Constant *emit(Module &module, StringRef directories, ArrayRef<StoreInst *> stores) const;

private:
  using Row = std::array<uint32_t, PROFPASS_PLACE_FIELDS>; // with indices for its texts

  uint32_t indexOf(StringRef text);
  std::string layOutTexts(std::vector<Row> &used) const;

  std::vector<Row> rows;
  std::map<Row, uint32_t> rowIndices;
  std::vector<StringRef> texts = {""};
  StringMap<uint32_t> textIndices = {{"", 0}};
};

} // namespace pp
