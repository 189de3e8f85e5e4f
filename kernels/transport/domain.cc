#include "kernels/transport/domain.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/pulse.h"
#include "kernels/core/text.h"
#include "kernels/mesh/inputs.h"
#include "kernels/mesh/vectors.h"

namespace sim::transport {
namespace {

using mesh::cross;
using mesh::dot;
using mesh::length;
// NOLINTBEGIN(misc-unused-using-decls): the check misses operators
using mesh::operator+;
using mesh::operator+=;
using mesh::operator-;
using mesh::operator*;
// NOLINTEND(misc-unused-using-decls)

constexpr double kLargestInput = 1e50;
constexpr double kLeastDepth = 0.1;  // of a cell's size over its face's; a dent can put the centroid beyond the face
constexpr double kRoundingSkew = 1e-10;  // of the depth
constexpr std::int64_t kFacesWorthThreads = 4096;

std::vector<int> conditions_by_side(const Problem& problem, const Domain& domain) {
  std::vector<int> condition_of(domain.boundary.faces.size(), Domain::kNoCondition);
  for (std::size_t group = 0; group < domain.mesh.groups.size(); ++group) {
    const std::string& name = domain.mesh.groups[group].name;
    const auto condition = std::ranges::lower_bound(problem.conditions, name, {}, &Condition::group);
    if (condition == problem.conditions.end() || condition->group != name) continue;
    const auto index = static_cast<int>(condition - problem.conditions.begin());
    for (const int side : faces_on_boundary(domain.boundary, group, name, "transport.boundary.on")) {
      if (const int earlier = std::exchange(condition_of[side], index);
          earlier != Domain::kNoCondition && earlier != index) {
        refuse("transport.boundary.on: the groups {} and {} share faces, so only one may have a condition",
               quote(problem.conditions[earlier].group), quote(name));
      }
    }
  }
  return condition_of;
}

// A face, as one of its cells sees it.
struct Half {
  Half(const mesh::Volumes& volumes, std::size_t face, int cell, double sign)
      : area(length(volumes.areas[face])),
        normal(sign / area * volumes.areas[face]),
        reach(volumes.middles[face] - volumes.centroids[cell]),
        depth(std::max(dot(reach, normal), kLeastDepth * volumes.sizes[cell] / area)) {}

  [[nodiscard]] Point skew() const { return reach - depth * normal; }

  double area;
  Point normal;
  Point reach;
  double depth;
};

// The rise along `line`, as an equation for the gradient, scaled so that all count alike.
Point row_for(const Point& line) { return 1 / dot(line, line) * line; }

// In a poorer conductor, phi rises as it would over a longer way. An insulator says that it is flat towards the face.
Point row_across(const Half& own, const Half& other, double own_coefficient, double other_coefficient) {
  constexpr double kMostContrast = 1e30;
  const double contrast =
      own_coefficient == other_coefficient ? 1 : std::min(own_coefficient / other_coefficient, kMostContrast);
  return row_for(own.reach - other.reach + (contrast - 1) * other.depth * own.normal);
}

void add_inner_faces(const std::vector<double>& coefficients, Domain& domain) {
  const std::int64_t count = std::ssize(domain.volumes.pairs);
  domain.faces.resize(count);
  domain.weights.resize(count);
  bool orthogonal = true;
#pragma omp parallel for if (count > kFacesWorthThreads) reduction(&& : orthogonal)
  for (std::int64_t face = 0; face < count; ++face) {
    const std::array<int, 2> cells = domain.volumes.pairs[face];
    const Half first(domain.volumes, face, cells[0], 1);
    const Half second(domain.volumes, face, cells[1], -1);
    const std::array k = {coefficients[cells[0]], coefficients[cells[1]]};
    const Point skew = first.skew() - second.skew();
    domain.faces[face] = {first.area / (first.depth / k[0] + second.depth / k[1]), skew, {first.reach, second.reach}};
    domain.weights[face] = {row_across(first, second, k[0], k[1]), row_across(second, first, k[1], k[0])};
    orthogonal = orthogonal && length(skew) <= kRoundingSkew * (first.depth + second.depth);
  }
  domain.orthogonal = orthogonal;
}

void add_sides(const Problem& problem, const std::vector<double>& coefficients, Domain& domain) {
  for (std::size_t index = 0; index < domain.condition_of.size(); ++index) {
    const Half half(domain.volumes, domain.faces.size() + index, domain.cell_of(index), 1);
    const double k = coefficients[domain.cell_of(index)];
    const int condition = domain.condition_of[index];
    const bool fixed = condition != Domain::kNoCondition && problem.conditions[condition].fixed;
    domain.sides.push_back({fixed, fixed ? half.area * k / half.depth : 0, half.area, k > 0 ? half.depth / k : 0,
                            half.skew(), half.reach, row_for(fixed ? half.reach : half.depth * half.normal)});
    domain.orthogonal &= !fixed || length(half.skew()) <= kRoundingSkew * half.depth;
  }
}

// Turns each face's row into its weight in the cell's solution of all its rows.
void solve_least_squares(Domain& domain) {
  using Matrix = std::array<Point, 3>;
  constexpr double kRidge = 1e-14;  // for a cell whose neighbours all lie in a line
  const double across_plane = domain.mesh.dimensions == 2 ? 1 : kRidge;
  std::vector<Matrix> normal(domain.cells(), {Point{kRidge, 0, 0}, Point{0, kRidge, 0}, Point{0, 0, across_plane}});
  const auto for_each_row = [&](const auto& visit) {
    for (std::size_t face = 0; face < domain.weights.size(); ++face) {
      for (const int end : {0, 1}) visit(normal[domain.volumes.pairs[face][end]], domain.weights[face][end]);
    }
    for (std::size_t side = 0; side < domain.sides.size(); ++side)
      visit(normal[domain.cell_of(side)], domain.sides[side].weight);
    show_life();
  };
  for_each_row([](Matrix& matrix, const Point& row) {
    const Point scaled = 1 / dot(row, row) * row;
    for (int axis = 0; axis < 3; ++axis) matrix[axis] += row[axis] * scaled;
  });
  for (Matrix& matrix : normal) {
    const double scale = 1 / dot(matrix[0], cross(matrix[1], matrix[2]));
    matrix = {scale * cross(matrix[1], matrix[2]), scale * cross(matrix[2], matrix[0]),
              scale * cross(matrix[0], matrix[1])};
  }
  for_each_row([](const Matrix& inverse, Point& row) {
    row = {dot(inverse[0], row), dot(inverse[1], row), dot(inverse[2], row)};
  });
}

}  // namespace

std::int64_t most_inner_faces(const mesh::Outline& outline) {
  return outline.cells * (outline.dimensions == 2 ? outline.most_corners : std::min(outline.most_corners, 6)) / 2;
}

std::vector<double> read_input(const InputField& input, const Domain& domain, std::span<const Point> points,
                               const ArrayOpener& open_array, double time, double least) {
  std::vector<double> values = mesh::values_at(input, points, open_array, time);
  const auto wrong = std::ranges::find_if(
      values, [=](double value) { return std::isnan(value) || std::abs(value) > kLargestInput || value < least; });
  if (wrong == values.end()) return values;
  refuse("{}: {:g} where {}{}; it must be {}", input.label, *wrong,
         mesh::format_point(points[wrong - values.begin()], domain.mesh.dimensions),
         time > 0 ? fmt::format(", t = {:g}", time) : "",
         *wrong < least ? "0 or more" : fmt::format("finite, and within {:g}", kLargestInput));
}

Domain make_domain(const Problem& problem, const ArrayOpener& open_array) {
  const mesh::Outline outline = outline_of(problem.mesh);
  mesh::expect_host_memory(outline.points * 32 + outline.cells * 280 + most_inner_faces(outline) * 300);
  Domain domain{load(problem.mesh, open_array), {}, {}};
  mesh::Topology topology = within(problem.mesh.label, [&] { return find_topology(domain.mesh); });
  domain.volumes = finite_volumes(domain.mesh, topology);
  domain.boundary = std::exchange(topology, {}).boundary;
  domain.condition_of = conditions_by_side(problem, domain);

  std::vector<double> coefficients =
      read_input(problem.coefficient, domain, domain.volumes.centroids, open_array, 0, 0);
  for (double& coefficient : coefficients) coefficient = std::abs(coefficient);  // -0 would give resistances of -inf
  add_inner_faces(coefficients, domain);
  add_sides(problem, coefficients, domain);
  solve_least_squares(domain);
  domain.absorptions = read_input(problem.absorption, domain, domain.volumes.centroids, open_array, 0, 0);
  std::ranges::transform(domain.absorptions, domain.volumes.sizes, domain.absorptions.begin(), std::multiplies());
  return domain;
}

}  // namespace sim::transport
