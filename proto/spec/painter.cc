#include "proto/spec/painter.h"

#include "kernels/mesh/picture.h"
#include "kernels/molecular/picture.h"
#include "proto/spec/mesh.h"
#include "proto/spec/sections.h"
#include "proto/spec/spec.h"

namespace sim::spec {

Painter::Painter(const v1::Problem& problem, const ArrayOpener& open_array,
                 const std::optional<std::array<double, 3>>& spacing)
    : problem_(problem) {
  if (problem.has_grid()) spacing_ = spacing.value_or(read_grid(problem.grid()).spacing);
  if (problem.has_mesh()) mesh_ = load(read_mesh_source(problem), open_array);
  if (problem.has_molecular_dynamics()) atoms_ = std::get<molecular::Problem>(interpret(problem).model);
}

std::optional<Picture> Painter::draw(const std::string& name, const FieldSet& fields, int most_side) const {
  ArraySource& field = *fields.at(name);
  if (mesh_) {
    if (mesh_->dimensions != 2) return std::nullopt;
    const auto& walls = problem_.euler().wall();
    const mesh::Window window = window_around(*mesh_, {walls.begin(), walls.end()});
    return (problem_.has_transport() ? mesh::draw_cells : mesh::draw_points)(*mesh_, field, window, most_side);
  }
  if (!atoms_ || name == "rdf") return draw_field(field, spacing_, most_side);
  if (!fields.contains("position")) return std::nullopt;
  return draw_atoms(*atoms_, *fields.at("position"), name == "position" ? nullptr : &field, most_side);
}

}  // namespace sim::spec
