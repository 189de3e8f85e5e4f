#include "proto/spec/reduction.h"

#include "proto/spec/in_range.h"

namespace sim::spec {

// The enums have the same order, but for the message's unspecified value.
edges::Settings read_reduction(const v1::Reduction& given, std::int64_t nodes) {
  edges::Settings settings;
  if (given.strategy() != v1::Reduction::STRATEGY_UNSPECIFIED)
    settings.strategy = static_cast<edges::Strategy>(given.strategy() - 1);
  if (given.partitioner() != v1::Reduction::PARTITIONER_UNSPECIFIED)
    settings.partitioner = static_cast<edges::Partitioner>(given.partitioner() - 1);
  if (given.has_parts()) settings.parts = in_range("reduction.parts", given.parts(), 1, nodes);
  if (given.has_copies()) settings.copies = in_range("reduction.copies", given.copies(), 1, edges::kMaxCopies);
  if (given.has_shared_memory_percent())
    settings.shared_memory_percent = in_range("reduction.shared_memory_percent", given.shared_memory_percent(), 0, 100);
  return settings;
}

void note_choices(const edges::Settings& settings, v1::Reduction& message) {
  message.set_strategy(static_cast<v1::Reduction::Strategy>(static_cast<int>(settings.strategy) + 1));
  message.set_partitioner(static_cast<v1::Reduction::Partitioner>(static_cast<int>(settings.partitioner) + 1));
}

}  // namespace sim::spec
