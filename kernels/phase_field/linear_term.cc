#include "kernels/phase_field/linear_term.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "kernels/core/fail.h"
#include "kernels/formula/program.h"

namespace sim::phase_field {
namespace {

constexpr int kSamples = 2048;
constexpr double kMostGrowthInAStep = 0.9;  // nearer to 1, a step multiplies a wave more than tenfold

double highest_wavenumber(const Grid& grid) {
  double sum = 0;
  for (int axis = 0; axis < grid.dimensions; ++axis) sum += std::pow(std::numbers::pi / grid.spacing.at(axis), 2);
  return std::sqrt(sum);
}

// L at evenly spaced k, as a formula of x = k on a line.
std::vector<double> sample(const Field& field, const Problem& problem, double spacing) {
  const formula::Formula bound =
      formula::bind(std::get<formula::Formula>(field.linear_term.source), problem.parameters);
  const Grid line{1, {kSamples + 1, 1, 1}, {-spacing / 2}, {spacing}};
  std::vector<double> values(kSamples + 1);
  const formula::Formula of_x = formula::replace(bound, kSquaredWavenumber, formula::parse("x^2", {"x"}));
  formula::evaluate(compile(of_x, 0, ""), line, 0, std::span(values));
  return values;
}

}  // namespace

void check_well_posed(const Field& field, const Problem& problem) {
  const auto growth_at = [&](double multiple) {
    const double k2 = std::pow(multiple * highest_wavenumber(problem.grid), 2);
    formula::Values known = problem.parameters;
    known[kSquaredWavenumber] = k2;
    return -constant_value(field.linear_term, known).value_or(0) * (field.conserved ? k2 : 1);
  };
  const double far = growth_at(1e4);
  if (!(far > 0) || (std::isfinite(far) && far < 1.1 * growth_at(1e2))) return;
  refuse("{}: the problem is ill-posed, because ever shorter waves would grow ever faster; {}", field.linear_term.label,
         field.linear_term.label.ends_with("kappa") ? "kappa may not be negative" : "it must be positive for large k2");
}

double fastest_growth(const Field& field, const Problem& problem, double added) {
  const double spacing = highest_wavenumber(problem.grid) / kSamples;
  double fastest = 0;
  for (int index = 0; const double value : sample(field, problem, spacing)) {
    const double k2 = std::pow(spacing * index++, 2);
    if (!std::isfinite(value)) {
      refuse("{}: {} where k2 = {:g}; it must be finite for every wave on the grid{}", field.linear_term.label, value,
             k2, k2 == 0 ? ", so leave out the mean as in if(k2 > 0, 1/k2, 0)" : "");
    }
    fastest = std::max(fastest, -(value + added) * (field.conserved ? k2 : 1));
  }
  return fastest;
}

double longest_step(const Problem& problem) {
  double growth = 0;
  for (const Field& field : problem.fields) {
    // With a variable mobility, growing waves are stepped explicitly.
    const double mobility = constant_value(field.mobility, problem.parameters).value_or(0);
    growth = std::max(growth, mobility * fastest_growth(field, problem, field.stabilization));
  }
  const bool limited = problem.scheme == Scheme::kSemiImplicit && growth > 0;
  return limited ? kMostGrowthInAStep / growth : std::numeric_limits<double>::infinity();
}

void check_step(const Problem& problem) {
  const double longest = longest_step(problem);
  const auto* steps = std::get_if<FixedSteps>(&problem.time);
  if (steps == nullptr || steps->longest_step() <= longest) return;
  refuse(
      "time.step: {} is too long for SEMI_IMPLICIT, as the linear term makes waves grow at a rate of {:.3g}; use at "
      "most {:.3g}, another scheme, or a stabilization",
      steps->step, kMostGrowthInAStep / longest, 0.99 * longest);
}

}  // namespace sim::phase_field
