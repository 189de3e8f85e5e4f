#include "proto/spec/solidification.h"

#include <cmath>

#include "kernels/core/fail.h"
#include "proto/spec/in_range.h"
#include "proto/spec/output.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

constexpr double kThinInterfaceConstant = 0.6267;  // Karma and Rappel's a2
constexpr int kMostCellsASide = 1'000'000;

double expect_above_zero(const std::string& name, double value) {
  if (!(value > 0)) refuse("solidification.{}: must be given and positive, not {}", name, value);
  return value;
}

double expect_not_negative(const char* name, double value) {
  if (value < 0) refuse("solidification.{}: {} is negative", name, value);
  return value;
}

Grid read_square_grid(const v1::Grid& given) {
  const Grid grid = read_grid(given);
  if (grid.dimensions != 2) refuse("grid.cells: solidification needs 2 axes, not {}", grid.dimensions);
  if (const int longest = std::max(grid.cells[0], grid.cells[1]); longest > kMostCellsASide)
    refuse("grid.cells: {} are more than the limit of {} a side", longest, kMostCellsASide);
  if (std::abs(grid.spacing[1] / grid.spacing[0] - 1) > 1e-6) {
    refuse("grid: solidification needs square cells, and these are {:.7g} by {:.7g}", grid.spacing[0], grid.spacing[1]);
  }
  return grid;
}

void read_material(const v1::Solidification& given, solidification::Problem& model) {
  model.diffusivity = expect_above_zero("diffusivity", given.diffusivity());
  model.anisotropy = in_range("solidification.anisotropy", given.anisotropy(), 0, 0.5);
  if (given.has_symmetry())
    model.symmetry = in_range("solidification.symmetry", given.symmetry(), 1, solidification::kMaxSymmetry);
  if (given.has_interface_width()) model.width = expect_above_zero("interface_width", given.interface_width());
  if (given.has_relaxation_time()) model.relaxation = expect_above_zero("relaxation_time", given.relaxation_time());
  model.coupling = given.has_coupling()
                       ? expect_not_negative("coupling", given.coupling())
                       : model.diffusivity * model.relaxation / (kThinInterfaceConstant * model.width * model.width);
  model.noise = expect_not_negative("noise", given.noise());
  model.cooling_rate = expect_not_negative("cooling_rate", given.cooling_rate());
  if (given.has_grain_boundary_energy())
    model.boundary_energy = in_range("solidification.grain_boundary_energy", given.grain_boundary_energy(), 0, 2);
}

solidification::Nucleus read_nucleus(const v1::Solidification::Nucleus& given, const solidification::Problem& model) {
  if (given.position_size() != 2)
    refuse("solidification.nucleus.position: expected x and y, such as [0, 0], not {} numbers", given.position_size());
  for (int axis = 0; axis < 2; ++axis) {
    const double low = model.grid.origin.at(axis);
    const double high = low + model.grid.length(axis);
    if (const double place = given.position(axis), slack = 1e-6 * model.spacing();
        place < low - slack || place > high + slack) {
      refuse("solidification.nucleus.position: {} = {:g} is outside the grid, which goes from {:g} to {:g}", "xy"[axis],
             place, low, high);
    }
  }
  const double period = model.degrees_between_arms();
  const double degrees = std::fmod(given.orientation_degrees(), period);
  return {{given.position(0), given.position(1)},
          expect_above_zero("nucleus.radius", given.radius()),
          degrees < 0 ? degrees + period : std::abs(degrees)};
}

void read_nuclei(const v1::Solidification& given, solidification::Problem& model) {
  for (const v1::Solidification::Nucleus& nucleus : given.nucleus())
    model.nuclei.push_back(read_nucleus(nucleus, model));
  const v1::Solidification::RandomNuclei& random = given.random_nuclei();
  model.random = {in_range("solidification.random_nuclei.count", random.count(), 0, solidification::kMaxFirstNuclei),
                  expect_not_negative("random_nuclei.rate", random.rate())};
  if (random.count() > 0 || random.rate() > 0) {
    model.random.radius = expect_above_zero("random_nuclei.radius", random.radius());
  } else if (model.nuclei.empty()) {
    refuse(
        "solidification: nothing would grow; add nucleus {{ position: [0, 0] radius: 8 }}, or random_nuclei with a "
        "count or a rate");
  }
  if (const double later = random.rate() * model.area() * model.time.end; later > solidification::kMaxLaterNuclei) {
    refuse(
        "solidification.random_nuclei.rate: {:g} gives {:.3g} nuclei over the grid and the run, more than the limit "
        "of {:g}",
        random.rate(), later, solidification::kMaxLaterNuclei);
  }
}

}  // namespace

Spec interpret_solidification(const v1::Problem& problem) {
  const Grid grid = read_square_grid(problem.grid());
  const v1::Solidification& given = problem.solidification();
  solidification::Problem model{
      .grid = grid,
      .time = read_fixed_steps(problem.time()),
      .temperature = InputReader(problem, grid).initial(given.temperature(), "solidification.temperature"),
      .seed = problem.seed()};
  read_material(given, model);
  read_nuclei(given, model);
  if (const std::optional<double> uniform = constant_value(model.temperature, {}); uniform && std::isfinite(*uniform))
    check_step(model, Summary::of(*uniform, 0));
  OutputPlan output = read_output(problem.output(), model.time);
  return {std::move(model), read_precision(problem.precision(), Precision::kFloat64), std::move(output)};
}

}  // namespace sim::spec
