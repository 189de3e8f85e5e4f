#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/phase_field/integrator.h"

namespace sim::phase_field {

/// Looks for signs that a run is wrong although it is finite. Borrows its arguments.
class Diagnosis {
 public:
  Diagnosis(const Problem& problem, Precision precision, Integrator& integrator);

  /// About the integrator's view of the state at `now`. It must see step 0. Each is given once.
  std::vector<std::string> new_warnings(Instant now);

  /// What to change when the steps are unstable.
  [[nodiscard]] std::string step_advice() const;

  void keep(Archive& archive);

 private:
  std::optional<std::string> rising_energy(Instant now);
  std::optional<std::string> backward_diffusion(std::size_t field);
  std::optional<std::string> slow_splitting(std::size_t field, Instant now);

  const Problem& problem_;
  Precision precision_;
  Integrator& integrator_;
  EnergyWatch energy_;
  bool warned_of_splitting_ = false;
};

/// Refuses a tolerance that rounding alone would pass, given the fields at the start.
void check_tolerance(double tolerance, Precision precision, const std::vector<FieldSummary>& fields);

}  // namespace sim::phase_field
