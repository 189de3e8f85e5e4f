#pragma once

#include <cstdint>
#include <vector>

namespace sim {

constexpr std::int64_t kMaxSnapshots = 100'000;
constexpr std::int64_t kMaxSeriesRows = 2'000'000;

/// When a run reports. The series always has the first and the last step. A period of zero means never.
struct OutputPlan {
  std::int64_t series_every = 0;
  std::int64_t snapshot_every = 0;
  std::vector<double> snapshot_times{};  ///< ascending
  std::vector<double> series_times{};    ///< ascending
};

}  // namespace sim
