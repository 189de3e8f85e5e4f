#pragma once

// How a run is watched, whatever its discretization.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kernels/phase_field/problem.h"

namespace sim::phase_field {

/// A state, as one look at it finds it.
struct View {
  std::vector<FieldSummary> fields;
  Summary local_energy;
  double free_energy = 0;
};

/// The fields and series of a view over so many cells.
Observation observation_of(const View& view, double cells);

/// The next step at which to look, even if no output is due.
std::int64_t look_after(std::int64_t step);

/// For a field that is not finite, given what to change about the steps.
std::string advice_on_blow_up(const std::string& step_advice);

std::string warn_of_backward_diffusion(const Field& field);

/// Follows a free energy that should only fall.
class EnergyWatch {
 public:
  /// It must see step 0. Warns once, of a rise above what `excused` gives, which it seldom calls.
  std::optional<std::string> record(Instant now, double energy, const std::function<double()>& excused,
                                    const std::string& step_advice);

  void keep(Archive& archive);

 private:
  double first_ = 0;
  double lowest_ = 0;
  std::int64_t lowest_step_ = 0;
  bool warned_ = false;
};

/// The relative error that a field may have from rounding alone.
double rounding_allowance(Precision precision);

}  // namespace sim::phase_field
