#pragma once

#include <optional>
#include <vector>

#include "kernels/phase_field/local_terms.h"
#include "kernels/stencil/plan.h"

namespace sim::phase_field {

/// A problem's equations as stencils of second order, in flux form. Field i is the plan's state i.
struct Differences {
  /// Refuses equations that it cannot express.
  explicit Differences(const Problem& problem, Precision precision = Precision::kFloat64, Ranks* ranks = nullptr);

  stencil::Plan plan;
  std::optional<int> mask;  ///< among the plan's stored arrays
  LocalTerms terms;
  std::vector<Expr> next;       ///< each field after an explicit Euler step
  std::vector<Expr> changes;    ///< how far that step should move each
  std::vector<Expr> roundings;  ///< by how much rounding makes it miss
  Expr energy;                  ///< the density whose sum the steps lower
  Expr sensitivity;             ///< how much that can change, for a relative change of the fields
  bool lowers_energy = true;    ///< whether nothing feeds it
};

}  // namespace sim::phase_field
