#include "kernels/phase_field/observation.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

namespace sim::phase_field {
namespace {

constexpr std::int64_t kStepsBetweenLooks = 256;  // a look costs a few steps
constexpr double kRoundings = 32;
constexpr double kRiseWorthAWarning = 1e-4;  // of the fall so far

}  // namespace

Observation observation_of(const View& view, double cells) {
  Observation observation{view.fields, {{"free_energy", view.free_energy}}, {}};
  for (const auto& [name, shape, summary] : view.fields) {
    observation.series.insert(
        observation.series.end(),
        {{"mean_" + name, summary.sum / cells}, {"min_" + name, summary.min}, {"max_" + name, summary.max}});
  }
  // A power of a field overflows before the field does, so the energy names the field that is furthest out.
  const auto largest = std::ranges::max_element(
      view.fields, {}, [](const FieldSummary& field) { return field.summary.largest_magnitude(); });
  observation.fields.push_back({fmt::format("free_energy, where {} spans [{:g}, {:g}],", largest->name,
                                            largest->summary.min, largest->summary.max),
                                largest->shape, view.local_energy});
  return observation;
}

// A step that is too long can show within a few steps, and need never give a NaN.
std::int64_t look_after(std::int64_t step) {
  for (const std::int64_t early : {4, 16, 64}) {
    if (step < early) return early;
  }
  return (step / kStepsBetweenLooks + 1) * kStepsBetweenLooks;
}

std::string advice_on_blow_up(const std::string& step_advice) {
  return step_advice + "; and see that the fields stay where each formula is defined, as log and sqrt need";
}

std::string warn_of_backward_diffusion(const Field& field) {
  return fmt::format(
      "{0} diffuses backwards where the free energy is concave, and nothing damps its shortest waves, so the answer "
      "depends on the grid; give {1} a kappa",
      field.name, field.path);
}

std::optional<std::string> EnergyWatch::record(Instant now, double energy, const std::function<double()>& excused,
                                               const std::string& step_advice) {
  if (now.step == 0) first_ = energy;
  if (now.step == 0 || energy < lowest_) {
    lowest_ = energy;
    lowest_step_ = now.step;
  }
  const double rise = energy - lowest_;
  if (warned_ || rise <= kRiseWorthAWarning * (first_ - lowest_) || rise <= excused()) return std::nullopt;
  warned_ = true;
  return fmt::format(
      "the free energy rose by {:.3g} from {:g} at step {} to step {}, time {:g}; it cannot rise without a source or "
      "noise, so the results are not to be trusted; {}",
      rise, lowest_, lowest_step_, now.step, now.time, step_advice);
}

void EnergyWatch::keep(Archive& archive) {
  archive.keep("first_energy", first_);
  archive.keep("lowest_energy", lowest_);
  archive.keep("lowest_energy.step", lowest_step_);
  archive.keep("warned_of_energy", warned_);
}

double rounding_allowance(Precision precision) {
  return with_real(precision,
                   []<class Real>(Real) -> double { return kRoundings * std::numeric_limits<Real>::epsilon(); });
}

}  // namespace sim::phase_field
