#include "kernels/phase_field/diagnosis.h"

#include <cmath>
#include <limits>

#include "kernels/core/fail.h"

namespace sim::phase_field {
namespace {

constexpr double kTolerances = 10;  // that a field may be off by, with adaptive steps
constexpr double kPaceWorthAWarning = 0.6;

double epsilon_of(Precision precision) {
  return with_real(precision, []<class Real>(Real) -> double { return std::numeric_limits<Real>::epsilon(); });
}

}  // namespace

Diagnosis::Diagnosis(const Problem& problem, Precision precision, Integrator& integrator)
    : problem_(problem), precision_(precision), integrator_(integrator) {}

std::vector<std::string> Diagnosis::new_warnings(Instant now) {
  std::vector<std::string> warnings;
  if (!std::isfinite(integrator_.view(now).free_energy)) return warnings;
  const auto add = [&](const std::optional<std::string>& warning) {
    if (warning) warnings.push_back(*warning);
    return warning.has_value();
  };
  add(rising_energy(now));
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
  energy_.keep(archive);
  archive.keep("warned_of_splitting", warned_of_splitting_);
}

std::optional<std::string> Diagnosis::rising_energy(Instant now) {
  const Script& script = integrator_.script();
  if (!script.lowers_energy) return std::nullopt;
  const double energy = integrator_.view(now).free_energy;
  const auto integral = [&](Expr density) {
    return problem_.grid.cell_volume() * integrator_.probe(density, Space::kCells).sum;
  };
  const auto excused = [&] {
    const double rounding = rounding_allowance(precision_) * (integral(script.relative_sensitivity) + std::abs(energy));
    const auto* steps = std::get_if<AdaptiveSteps>(&problem_.time);
    return rounding + (steps != nullptr ? kTolerances * steps->tolerance * integral(script.absolute_sensitivity) : 0);
  };
  return energy_.record(now, energy, excused, step_advice());
}

std::optional<std::string> Diagnosis::backward_diffusion(std::size_t field) {
  const Expr diffusivity = integrator_.script().signs[field].bare_diffusivity;
  if (diffusivity.is(0) || !(integrator_.probe(diffusivity, Space::kCells).min < 0)) return std::nullopt;
  return warn_of_backward_diffusion(problem_.fields[field]);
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
