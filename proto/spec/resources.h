#pragma once

#include "proto/spec/spec.h"

namespace sim::spec {

constexpr int kMaxRanks = 65'536;

/// As the problem asks, before anything is checked.
bool wants_ranks(const v1::Problem& problem);

/// Gives the model its blocks, and the spec its ranks. Refuses a problem that cannot be cut so.
void apply_resources(const v1::Problem& problem, Spec& spec);

/// Its ranks and blocks. Only for a spec of several ranks.
v1::Spread spread_of(const Spec& spec);

}  // namespace sim::spec
