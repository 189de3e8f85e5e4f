#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <string>
#include <vector>

namespace sim::testing {

/// The Cahn-Hilliard equation with PFHub's constants, on a small and awkward grid.
constexpr const char* kSpinodal = R"txt(
  grid { cells: [30, 21] spacing: [1.5, 1.25] periodic: [true, true] }
  time { step: 0.1 steps: 40 }
  parameters { key: "rho" value: 5 }
  phase_field {
    free_energy: "rho * (c-0.3)^2 * (0.7-c)^2"
    field { name: "c" conserved: true mobility { constant: 5 } kappa { constant: 2 }
            initial { formula: "0.45 + 0.1*uniform()" } }
  })txt";

/// A change to a periodic grid of unit cells.
inline std::string spinodal_grid(const std::vector<int>& cells) {
  const std::vector<int> ones(cells.size(), 1);
  return fmt::format("grid={{cells:{} spacing:{} periodic:{}}}", cells, ones, ones);
}

}  // namespace sim::testing
