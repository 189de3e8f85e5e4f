#pragma once

#include "kernels/edges/settings.h"
#include "sim/v1/reduction.pb.h"

namespace sim::spec {

/// Refuses what is invalid, naming the field. Options of other strategies are ignored, so that one file runs with each.
edges::Settings read_reduction(const v1::Reduction& given, std::int64_t nodes);

/// Fills in the strategy and the partitioner.
void note_choices(const edges::Settings& settings, v1::Reduction& message);

}  // namespace sim::spec
