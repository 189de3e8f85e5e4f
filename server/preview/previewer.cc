#include "server/preview/previewer.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/field/box.h"
#include "kernels/field/colour_map.h"
#include "proto/spec/sections.h"
#include "server/preview/curves.h"

namespace sim {
namespace {

constexpr int kPreviewSide = 1024;
constexpr int kColourSteps = 16;
// Unlike a grid's fields, a mesh is held whole while it is drawn.
constexpr std::int64_t kMostMeshCells = 2'000'000;

std::string default_field(const std::map<std::string, Shape>& shapes) {
  for (const char* telling : {"mach", "phase", "phi", "position", "u"}) {
    if (shapes.contains(telling)) return telling;
  }
  return shapes.begin()->first;
}

int count_long_sides(const Shape& shape) {
  return static_cast<int>(std::ranges::count_if(shape, [](std::int64_t side) { return side > 1; }));
}

std::string quantity_in(const v1::Problem& problem, const std::string& name, const Shape& shape) {
  if (problem.has_molecular_dynamics() && name == "position") return "z";
  return problem.has_grid() || shape.size() == 1 ? name : "|" + name + "|";
}

v1::Preview::Picture to_message(const Picture& picture) {
  v1::Preview::Picture message;
  message.set_png(as_png(picture));
  message.set_least(picture.least);
  message.set_greatest(picture.greatest);
  for (int step = 0; step <= kColourSteps; ++step) {
    const int level = picture.least_level + (255 - picture.least_level) * step / kColourSteps;
    message.add_colours(fmt::format("#{:02x}", fmt::join(perceptual_colour_map().at(level), "")));
  }
  return message;
}

}  // namespace

Previewer::Previewer(const v1::Problem& problem, ArrayOpener open_array)
    : problem_(problem),
      open_array_(std::move(open_array)),
      spec_(spec::interpret(problem)),
      shapes_(spec_.stored_shapes()) {}

v1::Preview Previewer::outline(const std::string& field, std::optional<int> slice) const {
  const std::string name = field.empty() ? default_field(shapes_) : field;
  within("field", [&] { spec::expect_field(name, shapes_); });
  const Shape& shape = shapes_.at(name);
  const int slices = problem_.has_grid() && count_long_sides(shape) == 3 ? static_cast<int>(shape[0]) : 0;
  if (slice && (*slice < 0 || *slice >= std::max(slices, 1)))
    refuse("slice: {} is not from 0 to {}", *slice, std::max(slices, 1) - 1);
  v1::Preview preview;
  preview.mutable_view()->set_field(name);
  preview.mutable_view()->set_slice(slice.value_or(slices / 2));
  preview.set_slices(slices);
  for (const auto& entry : shapes_) preview.add_fields(entry.first);
  return preview;
}

v1::Preview Previewer::draw(const v1::Preview::View& view, Instant now, FieldSet fields) {
  v1::Preview preview = outline(view.field(), view.slice());
  preview.set_step(static_cast<int>(now.step));
  preview.set_time(now.time);
  std::unique_ptr<ArraySource>& field = fields.at(view.field());
  if (const Shape shape = field->info().shape; preview.slices() > 0)
    field = cut(std::move(field), {{view.slice(), 0, 0}, {1, shape[1], shape[2]}});
  if (std::optional<v1::Preview::Curve> graph = graph_of(view.field(), *field)) {
    graph->set_y_name(view.field());
    *preview.mutable_graph() = std::move(*graph);
  } else if (problem_.has_mesh() && spec_.cell_count() > kMostMeshCells) {
    preview.set_note(fmt::format("A mesh of over {} cells is drawn only by simctl get.", kMostMeshCells));
  } else {
    paint(preview, fields);
  }
  return preview;
}

std::optional<v1::Preview::Curve> Previewer::graph_of(const std::string& name, ArraySource& field) const {
  if (const auto* atoms = std::get_if<molecular::Problem>(&spec_.model); atoms != nullptr && name == "rdf") {
    v1::Preview::Curve graph = plot_values(field, atoms->rdf.width() / 2, atoms->rdf.width());
    graph.set_x_name("r");
    return graph;
  }
  const Shape& shape = field.info().shape;
  if (!problem_.has_grid() || count_long_sides(shape) > 1) return std::nullopt;
  const Grid grid = spec::read_grid(problem_.grid());
  const auto axis = static_cast<int>(shape.end() - std::ranges::max_element(shape)) - 1;
  const bool on_faces = field.info().count() > grid.cells.at(axis);
  v1::Preview::Curve graph =
      plot_values(field, on_faces ? grid.origin.at(axis) : grid.centre(axis, 0), grid.spacing.at(axis));
  graph.set_x_name(std::string(1, "xyz"[axis]));
  return graph;
}

void Previewer::paint(v1::Preview& preview, const FieldSet& fields) {
  if (!painter_) painter_.emplace(problem_, open_array_);
  const std::string& name = preview.view().field();
  const std::optional<Picture> picture = painter_->draw(name, fields, kPreviewSide);
  if (!picture) {
    preview.set_note(problem_.has_mesh() ? "A 3D mesh is left to ParaView: simctl get writes fields.vtu."
                                         : "Atoms are drawn only if the job stores their positions.");
  } else if (!std::isfinite(picture->least) || !std::isfinite(picture->greatest)) {
    preview.set_note("Its values are not finite at this step.");
  } else {
    *preview.mutable_picture() = to_message(*picture);
    preview.mutable_picture()->set_quantity(quantity_in(problem_, name, shapes_.at(name)));
  }
}

}  // namespace sim
