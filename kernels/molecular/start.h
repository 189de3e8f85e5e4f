#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/molecular/problem.h"

namespace sim::molecular {

/// What messages and result files call the atom in each row.
struct Ids {
  std::vector<double> given;  ///< empty for 1, 2, and so on

  [[nodiscard]] std::int64_t of(std::int64_t row) const {
    return given.empty() ? row + 1 : static_cast<std::int64_t>(given[row]);
  }
};

Ids read_ids(const Atoms& atoms, const ArrayOpener& open_array);

/// The atoms at step 0, on the host, with three values a row.
struct Start {
  std::vector<double> position;  ///< from the box's corner, and within the box
  std::vector<double> velocity;
  Ids ids;
};

/// Refuses values that are not finite, and atoms that overlap.
Start read_start(const Problem& problem, const ArrayOpener& open_array);

}  // namespace sim::molecular
