#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kernels/field/array.h"

namespace sim {

constexpr std::int64_t kMaxSnapshots = 100'000;
constexpr std::int64_t kMaxSeriesRows = 2'000'000;

/// When a run reports, and what. The series always has the first and the last step. A period of zero means never.
struct OutputPlan {
  std::int64_t series_every = 0;
  std::int64_t snapshot_every = 0;
  std::int64_t dump_every = 0;  ///< snapshots with the stages of their step
  std::int64_t dump_from = 0;
  std::vector<double> snapshot_times{};         ///< ascending
  std::vector<double> series_times{};           ///< ascending
  std::int64_t sure_snapshots = 0;              ///< as many as can be counted before the run
  std::int64_t sure_rows = 0;                   ///< of the series, likewise
  std::int64_t most_snapshots = kMaxSnapshots;  ///< after the one at step 0; a period gives no more
  std::set<std::string> fields{};               ///< empty for all
  std::optional<Precision> precision{};         ///< the solver's, if none

  [[nodiscard]] bool dumps(std::int64_t step) const {
    return dump_every > 0 && step >= dump_from && (step - dump_from) % dump_every == 0;
  }
  [[nodiscard]] bool stores(const std::string& field) const { return fields.empty() || fields.contains(field); }
};

}  // namespace sim
