#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "kernels/phase_field/rates.h"

namespace sim::phase_field {

/// All that a device does for a problem, as a plan and its routines. Borrows the problem.
struct Script {
  /// Refuses equations that it cannot express.
  Script(const Problem& problem, DeviceKind device);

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

  // A step is `measure`, setting the dials of the splittings, and `step`. If there are none, `measure` is empty.
  // An adaptive step goes from the last accepted state, which `accept` makes the present one.
  Routine measure;
  Routine step;
  Routine accept;

  // To look at the state: each of the first three leaves a density in `probe`. Then `resume` before the next step.
  Array probe;
  Routine show;           ///< also leaves each field in its `values`; the density is the local free energy
  Routine linear_energy;  ///< over the modes: the mean of the rest of the free energy
  Routine sensitivity;    ///< after `show`: by how much a relative change of the fields can change the local part
  Routine resume;
};

}  // namespace sim::phase_field
