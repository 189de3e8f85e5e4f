#include "kernels/euler/start.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/euler/fluxes.h"
#include "kernels/euler/stages.h"
#include "kernels/mesh/inputs.h"

namespace sim::euler {
namespace {

void expect_stable(const Problem& problem, double step, const Domain& domain, const std::vector<Primitives>& start) {
  using Exact = Gas<double, 3>;
  const auto state_at = [&](int point) {
    return Exact{problem.gamma}.state(start[point].density, start[point].velocity, start[point].pressure);
  };
  std::vector<double> radii(start.size());
  for (std::size_t edge = 0; edge < domain.dual.edges.size(); ++edge) {
    const auto [first, second] = domain.dual.edges[edge];
    const double radius = Exact::radius(mean_of<Exact>(state_at(first), state_at(second)), domain.dual.areas[edge]);
    radii[first] += radius;
    radii[second] += radius;
  }
  for (const BorderAreas& border : domain.borders) {
    const Exact::State state = state_at(border.point);
    radii[border.point] += Exact::radius(state, border.wall) + Exact::radius(state, border.open);
  }
  std::ranges::transform(radii, domain.dual.volumes, radii.begin(),
                         [](double sum, double volume) { return volume > 0 ? sum / (2 * volume) : 0; });
  const auto worst = std::ranges::max_element(radii);
  if (step * *worst <= kMaxCourant) return;
  refuse("time.step: {:g} gives a Courant number of {:.3g} at {}; use at most {:.3g}, and less if the flow speeds up",
         step, step * *worst, name_point(domain.points, domain.dimensions, static_cast<int>(worst - radii.begin())),
         0.995 * kMaxCourant / *worst);  // which rounds to no more than the limit
}

}  // namespace

std::vector<Primitives> read_start(const Problem& problem, const Domain& domain, Precision precision,
                                   const ArrayOpener& open_array) {
  const double most = precision == Precision::kFloat32 ? 1e9 : 1e50;  // so that no flux overflows
  std::vector<Primitives> start(domain.points.size());
  const auto read = [&](const InputField& input, double least, const auto& part_of) {
    const std::vector<double> values = mesh::values_at(input, domain.points, open_array);
    const std::size_t columns = values.size() / start.size();
    for (std::size_t index = 0; index < values.size(); ++index) {
      const int point = static_cast<int>(index / columns);
      const bool sound = values[index] >= least && values[index] <= most;
      if (!sound && domain.dual.volumes[point] > 0) {
        refuse("{}: {:g} at {}; it must be {}from {:g} to {:g} in {}", input.label, values[index],
               name_point(domain.points, domain.dimensions, point), least > 0 ? "positive, " : "", least, most,
               precision_name(precision));
      }
      part_of(start[point], index % columns) = sound ? values[index] : 1;
    }
  };
  read(problem.initial.density, 1 / most, [](Primitives& at, std::size_t) -> double& { return at.density; });
  read(problem.initial.pressure, 1 / most, [](Primitives& at, std::size_t) -> double& { return at.pressure; });
  for (std::size_t axis = 0; axis < problem.initial.velocity.size(); ++axis) {
    read(problem.initial.velocity[axis], -most,
         [axis](Primitives& at, std::size_t column) -> double& { return at.velocity[axis + column]; });
  }
  if (problem.unsteady) expect_stable(problem, problem.unsteady->longest_step(), domain, start);
  return start;
}

}  // namespace sim::euler
