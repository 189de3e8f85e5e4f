#pragma once

#include "proto/spec/spec.h"
#include "sim/v1/device.pb.h"

namespace sim::spec {

constexpr int kMaxRanks = 65'536;
constexpr int kMaxRanksADevice = 256;

/// As the problem asks, before anything is checked.
bool wants_ranks(const v1::Problem& problem);

/// Gives the model its blocks, and the spec its ranks. Refuses a problem that cannot be cut so.
void apply_resources(const v1::Problem& problem, Spec& spec);

/// Of the ranks that share a device. Each after the first adds a process, or on a GPU a context.
std::int64_t memory_of_sharing(std::int64_t bytes_a_rank, int ranks, v1::Device::Kind kind);

/// Its ranks and blocks. Only for a spec of several ranks.
v1::Spread spread_of(const Spec& spec);

}  // namespace sim::spec
