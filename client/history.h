#pragma once

// What runs have kept of their steps, and where two of them part.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "client/client.h"
#include "kernels/field/difference.h"

namespace sim::client {

struct KeptStep {
  struct Array {
    std::string name;  ///< safe in a file's name
    bool is_stage;     ///< and else a field
    std::function<std::unique_ptr<ArraySource>()> open;
  };

  std::optional<double> time{};
  std::vector<Array> arrays{};  ///< stages in their order, and then fields
};

/// By step.
using History = std::map<std::int64_t, KeptStep>;

/// Of a finished job. It borrows the server.
History history_of(const Client& server, const v1::Job& job);
/// Of the snapshots and stages in a result folder. Their times are unknown if it has lost its index.
History history_in(const fs::path& folder);

/// The arrays that two histories both have, at the same step and time, in the order in which they were computed.
struct Divergence {
  struct Row {
    std::int64_t step;
    std::string name;
    bool is_stage;
    Difference difference;
  };

  struct Parting {
    std::size_t row;
    Excess excess;
  };

  std::vector<Row> rows;
  std::optional<Parting> parting;  ///< the first row past the tolerance
  std::int64_t lone_steps = 0;     ///< that only one has
  std::int64_t steps_at_other_times = 0;
  std::int64_t refused = 0;  ///< arrays that could not be compared
  std::string first_refusal;

  /// A stage can be a small difference of large terms, whose rounding does no harm. So only fields decide this.
  [[nodiscard]] bool fails(double tolerance) const;
};

/// Reads each array once, in bounded memory, and the first that is past the tolerance twice.
Divergence diverge(const History& answer, const History& reference, double tolerance);

}  // namespace sim::client
