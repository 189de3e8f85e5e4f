#include "kernels/solidification/problem.h"

#include <cmath>
#include <numbers>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"

namespace sim::solidification {
namespace {

constexpr double kNinePointBound = 16.0 / 3;  // of the Laplacian's symbol, on cells of side 1
constexpr double kCouplingBound = 1.54;       // of the slope of (1 - p^2)^2
constexpr double kLatentHeat = 1;

// How fast the shortest wave of the phase decays, at worst.
double phase_rate(const Problem& problem, double greatest_temperature) {
  const double epsilon = problem.anisotropy;
  const double turns = problem.symmetry * problem.symmetry;
  const double from_anisotropy = epsilon * (2 + epsilon + (1 + 2 * epsilon) * turns);
  const double gradient = std::pow(problem.width / problem.spacing(), 2) * (kNinePointBound + from_anisotropy);
  const double local = 2 + kCouplingBound * problem.coupling * greatest_temperature + problem.boundary_density();
  return (gradient + local) / (problem.relaxation * std::pow(1 - epsilon, 2));
}

}  // namespace

// A flat boundary's groove then dips to p = 1 - depth, and costs 2 (1 - (1 - depth / 2)^3) times an interface.
double Problem::boundary_density() const {
  const double depth = 2 * (1 - std::cbrt(1 - boundary_energy / 2));
  return std::numbers::sqrt2 * depth * width / spacing();
}

// The larger eigenvalue of the phase and the temperature together, in the middle of the interface.
void check_step(const Problem& problem, const Summary& temperature) {
  const double coldest = temperature.min - problem.cooling_rate * problem.time.end;
  const double hottest = temperature.max + (problem.random.rate > 0 ? kLatentHeat : 0);
  const double phase = phase_rate(problem, std::max(-coldest, hottest));
  const double heat = kNinePointBound * problem.diffusivity / std::pow(problem.spacing(), 2);
  const double trace = phase + heat + problem.coupling / (2 * problem.relaxation * std::pow(1 - problem.anisotropy, 2));
  const double fastest = (trace + std::sqrt(std::max(trace * trace - 4 * phase * heat, 0.0))) / 2;
  if (!std::isfinite(fastest)) refuse("solidification: its constants and the grid give rates that float64 cannot hold");
  expect_stable(problem.time, 2 / fastest, heat > phase ? "the diffusion of heat" : "the phase");
}

std::vector<std::string> warnings_about(const Problem& problem) {
  std::vector<std::string> warnings;
  if (problem.spacing() > problem.width) {
    warnings.push_back(
        fmt::format("cells of {:g} are wider than the interface_width of {:g}, so the grid will hold the crystal back "
                    "and shape it; use at most 0.8 of that width, and 0.4 for accuracy",
                    problem.spacing(), problem.width));
  }
  if (const int turns = problem.symmetry * problem.symmetry; problem.anisotropy * (turns - 1) > 1) {
    warnings.push_back(fmt::format(
        "with symmetry {}, an anisotropy above {:.3g} gives the crystal corners, whose speed depends on the grid",
        problem.symmetry, 1.0 / (turns - 1)));
  }
  return warnings;
}

void check_inputs_of(const Problem& problem, Precision /*precision*/, const ArrayOpener& open_array) {
  check_step(problem, scan_input(problem.temperature, problem.grid, open_array));
}

std::int64_t memory_bytes_of(const Problem& problem, Precision precision) {
  return 7 * problem.grid.cell_count() * value_bytes(precision);  // each field before and after a step, and one to show
}

std::map<std::string, Shape> result_shapes_of(const Problem& problem) {
  const Shape shape = problem.grid.shape();
  return {{"orientation", shape}, {"phase", shape}, {"temperature", shape}};
}

void hash(const Problem& problem, Precision precision, Hasher& hasher) {
  hasher.add_word("solidification");
  hasher.add_word(precision_name(precision));
  hash(problem.grid, hasher);
  hash(problem.time, hasher);
  hash(problem.temperature, hasher);
  for (const double value :
       {problem.diffusivity, problem.anisotropy, static_cast<double>(problem.symmetry), problem.width,
        problem.relaxation, problem.coupling, problem.noise, problem.cooling_rate, problem.boundary_energy,
        static_cast<double>(problem.random.count), problem.random.rate, problem.random.radius}) {
    hasher.add_number(value);
  }
  for (const Nucleus& nucleus : problem.nuclei) {
    for (const double value : {nucleus.centre[0], nucleus.centre[1], nucleus.radius, nucleus.degrees})
      hasher.add_number(value);
  }
  if (problem.noise > 0 || problem.random.count > 0 || problem.random.rate > 0)
    hasher.add_word(std::to_string(problem.seed));
}

}  // namespace sim::solidification
