#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "kernels/phase_field/rates.h"

namespace sim::phase_field {

/// What shows that a field's equation or its steps are in trouble. Each is 0 where it does not apply.
struct Signs {
  Expr bare_diffusivity;  ///< over the cells: M (f'' + L), for a conserved field whose L is the same for all waves
  Expr power;             ///< over the modes: each one's share of the square of the part that can change
  Expr lag;               ///< over the modes: Rate::lag
};

/// All that a device does for a problem, as a plan and its routines. Borrows the problem.
struct Script {
  /// Refuses equations that it cannot express.
  Script(const Problem& problem, DeviceKind device, Ranks* ranks = nullptr);

  Plan plan;
  Clock clock{plan};
  std::vector<Unknown> unknowns;
  std::vector<std::optional<Splitting>> splittings;  ///< by field
  bool reads_clock = false;                          ///< whether a step depends on its number or its time
  bool lowers_energy = true;                         ///< whether the free energy can only fall

  // To start: load these, check the conditions, and run `start`.
  std::vector<std::pair<const InputField*, Array>> loads;
  std::vector<Condition> conditions;
  Routine start;

  // A step is `measure`, which sets the dials of any splittings, the plan's coefficients if it did, and `step`.
  // An adaptive step goes from the last accepted state, which `accept` makes the present one.
  Routine measure;
  Routine step;
  Routine accept;

  // To look at the state: `show`, assign any of the expressions to `probe`, and `resume` before the next step.
  Array probe;
  Routine show;  ///< leaves each field in its `values`, and the density of the local free energy in `probe`
  Routine resume;
  Expr linear_energy;         ///< over the modes: it sums to the mean density of the rest of the free energy
  Expr relative_sensitivity;  ///< how much that density can change, for a relative change of the fields
  Expr absolute_sensitivity;  ///< and for an absolute one
  std::vector<Signs> signs;   ///< by field
};

}  // namespace sim::phase_field
