// Lays out struct profpass_places. Both targets and the compiler are little-endian.
#include "plugin/emit/places.h"

#include "llvm/Support/xxhash.h"

namespace pp {

static uint64_t indexIn(const StoreInst *store) {
  return cast<ConstantInt>(store->getValueOperand())->getZExtValue();
}

uint32_t Places::indexOf(StringRef text) {
  auto [known, isNew] = textIndices.try_emplace(text, texts.size());
  if (isNew)
    texts.push_back(known->getKey());
  return known->second;
}

uint32_t Places::add(const UserFrame &frame, StringRef within, profpass_activity activity) {
  Row row{};
  row[PROFPASS_PLACE_FILE] = indexOf(frame.place.file);
  row[PROFPASS_PLACE_LABEL] = indexOf(frame.label);
  row[PROFPASS_PLACE_CALLEE] = indexOf(frame.callee);
  row[PROFPASS_PLACE_WITHIN] = indexOf(within == frame.function ? "" : within);
  row[PROFPASS_PLACE_FUNCTION] = indexOf(frame.function);
  row[PROFPASS_PLACE_LINE] = frame.place.line;
  row[PROFPASS_PLACE_ACTIVITY] = activity;
  auto [known, isNew] = rowIndices.try_emplace(row, rows.size());
  if (isNew)
    rows.push_back(row);
  return known->second;
}

bool Places::areNeighbours(uint32_t first, uint32_t second) const {
  if (first == OUTER_PLACE || second == OUTER_PLACE)
    return false;
  Row moved = rows[first];
  for (unsigned field : {PROFPASS_PLACE_LINE, PROFPASS_PLACE_COST})
    moved[field] = rows[second][field];
  return moved == rows[second] && !moved[PROFPASS_PLACE_CALLEE] &&
         moved[PROFPASS_PLACE_ACTIVITY] == PROFPASS_ACTIVITY_WORKING;
}

void Places::setCost(const StoreInst &mark, uint32_t percent) {
  Row &row = rows[indexIn(&mark)];
  if (!row[PROFPASS_PLACE_CALLEE] && row[PROFPASS_PLACE_ACTIVITY] == PROFPASS_ACTIVITY_WORKING)
    row[PROFPASS_PLACE_COST] = std::max(row[PROFPASS_PLACE_COST], percent);
}

// Turns indices into offsets. Going field by field keeps the first fields' small.
std::string Places::layOutTexts(std::vector<Row> &used) const {
  std::string all(1, '\0');
  std::vector<uint32_t> offsets(texts.size());
  for (unsigned field = 0; field < PROFPASS_PLACE_TEXTS; field++)
    for (Row &row : used) {
      uint32_t index = row[field];
      if (index && !offsets[index]) {
        offsets[index] = all.size();
        all += texts[index].str() + '\0';
      }
      row[field] = offsets[index];
    }
  return all;
}

Constant *Places::emit(Module &module, StringRef directories, ArrayRef<StoreInst *> stores) const {
  std::vector<Row> used;
  DenseMap<uint64_t, uint32_t> positions;
  for (const StoreInst *store : stores)
    if (positions.try_emplace(indexIn(store), used.size()).second)
      used.push_back(rows[indexIn(store)]);
  std::string body = directories.str() + layOutTexts(used);

  profpass_places head{};
  unsigned bits = 0;
  for (unsigned field = 0; field < PROFPASS_PLACE_FIELDS; field++) {
    for (const Row &row : used)
      head.bits[field] = std::max(+head.bits[field], static_cast<int>(Log2_32(row[field]) + 1));
    bits += head.bits[field];
  }
  head.place_size = divideCeil(bits, 8);
  for (const Row &row : used) {
    APInt packed(8 * sizeof row, 0);
    for (unsigned field = PROFPASS_PLACE_FIELDS; field--;)
      packed = packed << head.bits[field] | row[field];
    body.append(reinterpret_cast<const char *>(packed.getRawData()), head.place_size);
  }
  head.count = used.size();
  head.size = sizeof head + body.size();
  head.texts = sizeof head + directories.size();
  head.digest = xxHash64(body);
  uint32_t first = 1 + static_cast<uint32_t>(head.digest) % (UINT32_MAX - head.count);
  head.digest = (head.digest & ~uint64_t{UINT32_MAX}) | first;
  for (StoreInst *store : stores)
    store->setOperand(0, ConstantInt::get(store->getValueOperand()->getType(),
                                          first + positions[indexIn(store)]));

  body.insert(0, reinterpret_cast<const char *>(&head), sizeof head);
  Constant *bytes = ConstantDataArray::getString(module.getContext(), body, false);
  auto *table = new GlobalVariable(module, bytes->getType(), true, GlobalValue::PrivateLinkage,
                                   bytes, "profpass.places");
  table->setAlignment(Align(alignof(profpass_places)));
  return table;
}

} // namespace pp
