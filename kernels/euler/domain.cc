#include "kernels/euler/domain.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/mesh/inputs.h"
#include "kernels/mesh/topology.h"
#include "kernels/mesh/vectors.h"
#include "kernels/mesh/walls.h"

namespace sim::euler {
namespace {

// What each face of the boundary is.
class Conditions {
 public:
  Conditions(const Problem& problem, const mesh::Mesh& mesh, const mesh::Boundary& boundary)
      : mesh_(mesh), boundary_(boundary), given_(boundary.faces.size()) {
    apply("wall", problem.wall);
    apply("far_field", problem.far_field);
    apply("symmetry", problem.symmetry);
  }

  [[nodiscard]] std::string_view at(std::size_t face) const { return given_[face].field; }

  [[nodiscard]] std::optional<std::string> warn_of_the_rest() const {
    const auto is_left = [&](int face) { return face != mesh::Boundary::kInside && at(face).empty(); };
    const auto left = std::ranges::count(given_, "", &Given::field);
    if (left == 0) return std::nullopt;
    std::vector<std::string> names;
    for (std::size_t group = 0; group < mesh_.groups.size(); ++group) {
      if (std::ranges::any_of(boundary_.of_groups[group], is_left)) names.push_back(quote(mesh_.groups[group].name));
    }
    const std::string where = shorten(fmt::to_string(fmt::join(names, ", ")), 200);
    return fmt::format(
        "the boundary has {} without a condition ({}), taken as a slip wall whose force does not count{}",
        count_of(left, "face"), names.empty() ? "in no group" : "in " + where,
        names.empty() ? "" : "; list a group under euler.symmetry if that is meant");
  }

 private:
  struct Given {
    std::string_view field;
    std::size_t group = 0;
  };

  void apply(std::string_view field, const std::vector<std::string>& names) {
    for (std::size_t group = 0; group < mesh_.groups.size(); ++group) {
      const std::string& name = mesh_.groups[group].name;
      if (!std::ranges::binary_search(names, name)) continue;
      const std::string path = fmt::format("euler.{}", field);
      for (const int face : faces_on_boundary(boundary_, group, name, path)) {
        if (const Given& earlier = given_[face]; !earlier.field.empty() && earlier.field != field) {
          refuse("euler.{}: the group {} shares faces with {}, which is under {}", field, quote(name),
                 quote(mesh_.groups[earlier.group].name), earlier.field);
        }
        given_[face] = {field, group};
      }
    }
  }

  const mesh::Mesh& mesh_;
  const mesh::Boundary& boundary_;
  std::vector<Given> given_;
};

std::vector<BorderAreas> borders_of(const mesh::Mesh& mesh, const mesh::Boundary& boundary,
                                    const Conditions& conditions) {
  std::vector<BorderAreas> borders;
  std::vector<std::vector<mesh::WallCorner>> walls;
  std::vector<int> border_of(mesh.points.size(), -1);
  for (std::size_t index = 0; index < boundary.faces.size(); ++index) {
    const mesh::Face face = mesh::Cell(mesh, boundary.faces[index].cell).face(boundary.faces[index].face);
    for (int place = 0; place < face.count; ++place) {
      int& known = border_of[face[place]];
      if (known < 0) {
        known = static_cast<int>(borders.size());
        borders.push_back({face[place]});
        walls.emplace_back();
      }
      using mesh::operator+=;
      const mesh::Point area = area_at_corner(mesh, face, place);
      (conditions.at(index) == "far_field" ? borders[known].open : borders[known].wall) += area;
      if (conditions.at(index) == "wall") borders[known].loaded += area;
      if (conditions.at(index) != "far_field") walls[known].push_back({face, place});
    }
  }
  for (std::size_t index = 0; index < borders.size(); ++index)
    borders[index].blocked = blocked_directions(mesh, walls[index]);
  return borders;
}

void expect_volumes(const Domain& domain) {
  for (const std::array<int, 2>& edge : domain.dual.edges) {
    for (const int point : edge) {
      if (domain.dual.volumes[point] > 0) continue;
      refuse("the cells around {}, are too deformed to give it a volume",
             name_point(domain.points, domain.dimensions, point));
    }
  }
}

}  // namespace

Domain make_domain(const Problem& problem, const ArrayOpener& open_array) {
  const mesh::Outline outline = outline_of(problem.mesh);
  // With room for partitioning.
  mesh::expect_host_memory(outline.points * 200 + outline.cells * outline.most_corners * 28 + outline.edges() * 64);
  mesh::Mesh mesh = load(problem.mesh, open_array);
  const mesh::Boundary boundary = within(problem.mesh.label, [&] { return find_boundary(mesh); });
  const Conditions conditions(problem, mesh, boundary);
  Domain domain{
      .dimensions = mesh.dimensions, .dual = median_dual(mesh), .borders = borders_of(mesh, boundary, conditions)};
  // A vessel needs no conditions, but beside an opening a missing one is more likely a slip.
  if (!problem.far_field.empty()) domain.warning = conditions.warn_of_the_rest();
  domain.points = std::move(mesh.points);
  within(problem.mesh.label, [&] { expect_volumes(domain); });
  return domain;
}

std::string name_point(const std::vector<mesh::Point>& points, int dimensions, int index) {
  return fmt::format("point {}, where {}", index, mesh::format_point(points[index], dimensions));
}

}  // namespace sim::euler
