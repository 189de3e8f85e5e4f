#include "kernels/transport/forcing.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/core/components.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::transport {

Forcing::Forcing(const Problem& problem, const Domain& domain, const ArrayOpener& open_array)
    : start(read_input(problem.initial, domain, domain.volumes.centroids, open_array)),
      problem_(problem),
      domain_(domain) {
  const mesh::Volumes& volumes = domain.volumes;
  for (int axis = 0; axis < std::ssize(problem.velocity); ++axis) {
    if (!std::holds_alternative<StoredArray>(problem.velocity[axis].source)) continue;
    const std::vector<double> speeds = read_input(problem.velocity[axis], domain, volumes.centroids, open_array);
    flows_of_arrays_.resize(volumes.faces.size());
    for (std::size_t face = 0; face < volumes.faces.size(); ++face) {
      const double speed = face < volumes.pairs.size()
                               ? std::midpoint(speeds[volumes.pairs[face][0]], speeds[volumes.pairs[face][1]])
                               : speeds[domain.cell_of(face - volumes.pairs.size())];
      flows_of_arrays_[face] += speed * volumes.areas[face].at(axis);
    }
  }
  const double time =
      problem.unsteady ? problem.unsteady->time_at(std::min<std::int64_t>(problem.unsteady->count, 1)) : 0;
  read_flows(time);
  read_sources(time, open_array);
  read_conditions(time);
  if (!problem.unsteady) expect_one_answer();
}

Forcing::Changes Forcing::move_to(double time) {
  const Changes changes{std::ranges::any_of(problem_.velocity, uses_time), uses_time(problem_.source),
                        std::ranges::any_of(problem_.conditions, uses_time, &Condition::given)};
  if (changes.flows) read_flows(time);
  if (changes.sources) read_sources(time, {});
  if (changes.given) read_conditions(time);
  return changes;
}

void Forcing::read_flows(double time) {
  const mesh::Volumes& volumes = domain_.volumes;
  flows = flows_of_arrays_;
  flows.resize(volumes.faces.size());
  for (int axis = 0; axis < std::ssize(problem_.velocity); ++axis) {
    const InputField& component = problem_.velocity[axis];
    const auto speeds_at = [&](std::span<const Point> points) {
      return read_input(component, domain_, points, {}, time);
    };
    if (constant_value(component, {{"t", time}})) {
      const double speed = speeds_at(std::span(volumes.middles).first(1)).front();
      for (std::size_t face = 0; face < flows.size(); ++face) flows[face] += speed * volumes.areas[face].at(axis);
    } else if (!std::holds_alternative<StoredArray>(component.source)) {
      add_flows(domain_.mesh, volumes.faces, axis, speeds_at, flows);
    }
  }
  weigh_flows();
}

void Forcing::weigh_flows() {
  std::vector<std::array<double, 2>> totals(domain_.cells());
  const auto add = [&](int cell, std::size_t face, double conductance) {
    totals[cell][0] += std::abs(flows[face]) / 2;
    totals[cell][1] += conductance;
  };
  for (std::size_t face = 0; face < domain_.faces.size(); ++face) {
    for (const int cell : domain_.volumes.pairs[face]) add(cell, face, domain_.faces[face].conductance);
  }
  for (std::size_t side = 0; side < domain_.sides.size(); ++side)
    add(domain_.cell_of(side), domain_.faces.size() + side, domain_.sides[side].conductance);
  dominances.resize(totals.size());
  std::ranges::transform(totals, dominances.begin(), [](const std::array<double, 2>& total) {
    return total[0] > 0 ? std::clamp((total[0] / total[1] - 0.5) / 1.5, 0.0, 1.0) : 0;
  });
}

double Forcing::largest_flow() const {
  return std::abs(std::ranges::max(flows, {}, [](double flow) { return std::abs(flow); }));
}

void Forcing::read_sources(double time, const ArrayOpener& open_array) {
  sources = read_input(problem_.source, domain_, domain_.volumes.centroids, open_array, time);
  std::ranges::transform(sources, domain_.volumes.sizes, sources.begin(), std::multiplies());
}

void Forcing::read_conditions(double time) {
  std::vector<std::vector<std::size_t>> sides_of(problem_.conditions.size());
  for (std::size_t side = 0; side < domain_.sides.size(); ++side) {
    if (const int condition = domain_.condition_of[side]; condition != Domain::kNoCondition)
      sides_of[condition].push_back(side);
  }
  given.resize(domain_.sides.size());
  for (std::size_t condition = 0; const std::vector<std::size_t>& sides : sides_of) {
    std::vector<Point> points(sides.size());
    std::ranges::transform(sides, points.begin(),
                           [&](std::size_t side) { return domain_.volumes.middles[domain_.faces.size() + side]; });
    const std::vector<double> values = read_input(problem_.conditions[condition++].given, domain_, points, {}, time);
    for (std::size_t index = 0; index < sides.size(); ++index) given[sides[index]] = values[index];
  }
}

// A part with no value and no absorption may have any level. If nothing feeds it, it can stay as it starts.
void Forcing::expect_one_answer() const {
  const double rounding = 1e-13 * largest_flow();
  Components exchanging(domain_.cells());
  for (std::size_t face = 0; face < domain_.faces.size(); ++face) {
    if (domain_.faces[face].conductance > 0 || flows[face] != 0)
      exchanging.join(domain_.volumes.pairs[face][0], domain_.volumes.pairs[face][1]);
  }
  const std::vector<int> parts = std::move(exchanging).labels();
  std::vector<bool> held(domain_.cells());
  std::vector<bool> fed(domain_.cells());
  for (int cell = 0; cell < domain_.cells(); ++cell) {
    if (domain_.absorptions[cell] > 0) held[parts[cell]] = true;
    if (sources[cell] != 0) fed[parts[cell]] = true;
  }
  for (std::size_t index = 0; const Side& side : domain_.sides) {
    const int part = parts[domain_.cell_of(index)];
    if (side.fixed && (side.conductance > 0 || flows[domain_.faces.size() + index] < -rounding)) held[part] = true;
    if (!side.fixed && given[index] != 0) fed[part] = true;
    ++index;
  }
  const bool any_held = std::ranges::count(held, true) > 0;
  for (int cell = 0; cell < domain_.cells(); ++cell) {
    if (held[parts[cell]] || (any_held && !fed[parts[cell]])) continue;
    refuse(
        "transport: a steady problem has no one answer{}; give a boundary a value that can diffuse or flow in, or add "
        "absorption or time",
        any_held ? fmt::format(" around {}, which is fed but cut off",
                               mesh::format_point(domain_.volumes.centroids[cell], domain_.mesh.dimensions))
                 : " unless something fixes its level");
  }
}

std::optional<std::string> Forcing::warning() const {
  constexpr double kShareOfTheLargest = 0.01;
  const double largest = largest_flow();
  for (std::size_t side = 0; side < domain_.sides.size(); ++side) {
    const std::size_t face = domain_.faces.size() + side;
    if (domain_.condition_of[side] != Domain::kNoCondition || -flows[face] <= kShareOfTheLargest * largest) continue;
    return fmt::format(
        "the flow enters where the boundary has no condition, such as at {}, and so brings the value of the cell that "
        "it enters; give that group a value, as a fast flow is otherwise all but undetermined",
        mesh::format_point(domain_.volumes.middles[face], domain_.mesh.dimensions));
  }
  return std::nullopt;
}

}  // namespace sim::transport
