#include "kernels/phase_field/diagnosis.h"

#include <cmath>
#include <limits>

#include "kernels/core/fail.h"

namespace sim::phase_field {
namespace {

constexpr double kRiseWorthAWarning = 1e-4;  // of the fall so far
constexpr double kRoundings = 32;            // that a field may be off by
constexpr double kTolerances = 10;           // likewise, with adaptive steps
constexpr double kPaceWorthAWarning = 0.6;

double epsilon_of(Precision precision) {
  return with_real(precision, []<class Real>(Real) -> double { return std::numeric_limits<Real>::epsilon(); });
}

}  // namespace

Diagnosis::Diagnosis(const Problem& problem, Precision precision, Integrator& integrator)
    : problem_(problem), epsilon_(epsilon_of(precision)), integrator_(integrator) {}

std::vector<std::string> Diagnosis::new_warnings(Instant now) {
  std::vector<std::string> warnings;
  if (!std::isfinite(integrator_.view(now).free_energy)) return warnings;
  const auto add = [&](const std::optional<std::string>& warning) {
    if (warning) warnings.push_back(*warning);
    return warning.has_value();
  };
  warned_of_energy_ = warned_of_energy_ || add(rising_energy(now));
  for (std::size_t field = 0; field < problem_.fields.size(); ++field) {
    if (now.step == 0) {
      add(backward_diffusion(field));
    } else {
      warned_of_splitting_ = warned_of_splitting_ || add(slow_splitting(field, now));
    }
  }
  return warnings;
}

std::string Diagnosis::step_advice() const {
  const char* shorter = problem_.adaptive() ? "lower time.tolerance" : "shorten time.step or set time.tolerance";
  if (problem_.free_energy.is_zero()) return shorter;
  return std::string(shorter) +
         ", or give the fields a stabilization of half the free energy's largest second derivative";
}

void Diagnosis::keep(Archive& archive) {
  archive.keep("first_energy", first_energy_);
  archive.keep("lowest_energy", lowest_);
  archive.keep("lowest_energy.step", lowest_step_);
  archive.keep("warned_of_energy", warned_of_energy_);
  archive.keep("warned_of_splitting", warned_of_splitting_);
}

std::optional<std::string> Diagnosis::rising_energy(Instant now) {
  const Script& script = integrator_.script();
  const double energy = integrator_.view(now).free_energy;
  if (now.step == 0) first_energy_ = energy;
  if (now.step == 0 || energy < lowest_) {
    lowest_ = energy;
    lowest_step_ = now.step;
  }
  const double rise = energy - lowest_;
  if (!script.lowers_energy || rise <= kRiseWorthAWarning * (first_energy_ - lowest_)) return std::nullopt;

  const auto integral = [&](Expr density) {
    return problem_.grid.cell_volume() * integrator_.probe(density, Space::kCells).sum;
  };
  double allowed = kRoundings * epsilon_ * (integral(script.relative_sensitivity) + std::abs(energy));
  if (const auto* steps = std::get_if<AdaptiveSteps>(&problem_.time)) {
    allowed += kTolerances * steps->tolerance * integral(script.absolute_sensitivity);
  }
  if (rise <= allowed) return std::nullopt;
  return fmt::format(
      "the free energy rose by {:.3g} from {:g} at step {} to step {}, time {:g}; it cannot rise without a source or "
      "noise, so the results are not to be trusted; {}",
      rise, lowest_, lowest_step_, now.step, now.time, step_advice());
}

std::optional<std::string> Diagnosis::backward_diffusion(std::size_t field) {
  const Expr diffusivity = integrator_.script().signs[field].bare_diffusivity;
  if (diffusivity.is(0) || !(integrator_.probe(diffusivity, Space::kCells).min < 0)) return std::nullopt;
  return fmt::format(
      "{0} diffuses backwards where the free energy is concave, and nothing damps its shortest waves, so the answer "
      "depends on the grid; give {1} a kappa",
      problem_.fields[field].name, problem_.fields[field].path);
}

std::optional<std::string> Diagnosis::slow_splitting(std::size_t field, Instant now) {
  const Signs& signs = integrator_.script().signs[field];
  if (problem_.adaptive() || signs.lag.is(0)) return std::nullopt;
  const double power = integrator_.probe(signs.power, Space::kModes).sum;
  const double pace = integrator_.probe(signs.power / (1 + signs.lag), Space::kModes).sum / power;
  if (!(pace < kPaceWorthAWarning)) return std::nullopt;
  return fmt::format(
      "at step {}, the operator splitting that {} needs may slow parts of the field to {:.2g} of their true speed; "
      "shorten time.step, or set time.tolerance",
      now.step, problem_.fields[field].mobility.label, pace);
}

void check_tolerance(double tolerance, Precision precision, const std::vector<FieldSummary>& fields) {
  for (const FieldSummary& field : fields) {
    const double rounding = epsilon_of(precision) * field.summary.largest_magnitude();
    if (tolerance >= rounding) continue;
    refuse("time.tolerance: {} is less than the {:.2g} by which {} rounds {}; it is in the field's own unit", tolerance,
           rounding, precision_name(precision), field.name);
  }
}

}  // namespace sim::phase_field
