#include "proto/spec/reduction.h"

#include "kernels/core/fail.h"

namespace sim::spec {
namespace {

int within_range(const char* name, int value, int least, std::int64_t most) {
  if (value < least || value > most) refuse("reduction.{}: must be from {} to {}, not {}", name, least, most, value);
  return value;
}

}  // namespace

// The enums have the same order, but for the message's unspecified value.
edges::Settings read_reduction(const v1::Reduction& given, std::int64_t nodes) {
  edges::Settings settings;
  if (given.strategy() != v1::Reduction::STRATEGY_UNSPECIFIED)
    settings.strategy = static_cast<edges::Strategy>(given.strategy() - 1);
  if (given.partitioner() != v1::Reduction::PARTITIONER_UNSPECIFIED)
    settings.partitioner = static_cast<edges::Partitioner>(given.partitioner() - 1);
  if (given.has_parts()) settings.parts = within_range("parts", given.parts(), 1, nodes);
  if (given.has_copies()) settings.copies = within_range("copies", given.copies(), 1, edges::kMaxCopies);
  if (given.has_shared_memory_percent())
    settings.shared_memory_percent = within_range("shared_memory_percent", given.shared_memory_percent(), 0, 100);
  return settings;
}

void note_choices(const edges::Settings& settings, v1::Reduction& message) {
  message.set_strategy(static_cast<v1::Reduction::Strategy>(static_cast<int>(settings.strategy) + 1));
  message.set_partitioner(static_cast<v1::Reduction::Partitioner>(static_cast<int>(settings.partitioner) + 1));
}

}  // namespace sim::spec
