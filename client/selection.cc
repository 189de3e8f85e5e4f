#include "client/selection.h"

#include <fmt/ranges.h>

#include <optional>

#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"
#include "proto/spec/spec.h"

namespace sim::client {
namespace {

constexpr std::string_view kAxes = "xyz";

std::optional<std::int64_t> whole_number(std::string_view text) {
  const auto number = parse_number<std::int64_t>(text);
  return number && *number >= 0 ? number : std::nullopt;
}

}  // namespace

Selection::Selection(const v1::Problem& problem, const std::vector<std::string>& fields,
                     const std::vector<std::string>& steps, const std::vector<std::string>& slices)
    : fields_(fields.begin(), fields.end()) {
  std::map<std::string, Shape> shapes = spec::interpret(problem).stored_shapes();
  for (const std::string& name : fields) within("--field", [&] { spec::expect_field(name, shapes); });
  std::erase_if(shapes, [&](const auto& entry) { return !has_field(entry.first); });
  for (const std::string& text : steps) within("--step", [&] { add_step(text); });
  if (problem.has_mesh() && !slices.empty())
    refuse("--slice: a mesh has no axes of cells; slice fields.vtu in ParaView");
  if (problem.has_molecular_dynamics() && !slices.empty())
    refuse("--slice: atoms have no axes of cells; slice atoms.xyz in OVITO");
  for (const std::string& text : slices) within("--slice", [&] { add_slice(text, shapes); });
}

void Selection::add_step(const std::string& text) {
  if (text == "last") {
    last_ = true;
  } else if (const auto step = whole_number(text)) {
    steps_.insert(*step);
  } else {
    refuse("{} is neither a step's number nor \"last\"", quote(text));
  }
}

void Selection::add_slice(const std::string& text, const std::map<std::string, Shape>& shapes) {
  const std::size_t axis = text.size() > 2 && text[1] == '=' ? kAxes.find(text[0]) : std::string::npos;
  const auto index = axis == std::string::npos ? std::nullopt : whole_number(text.substr(2));
  if (!index) refuse("{} is not an axis and a cell's index from 0, such as z=32", quote(text));
  if (!cuts_.emplace(axis, *index).second) refuse("{} is given twice; fetch one slice at a time", text[0]);
  for (const auto& [name, shape] : shapes) {
    if (axis >= shape.size()) refuse("{} is {}D, and has no {} axis", name, shape.size(), text[0]);
    if (const std::int64_t side = shape[shape.size() - 1 - axis]; *index >= side)
      refuse("{} is outside {}, where {} goes from 0 to {}", text, name, text[0], side - 1);
    if (cuts_.size() == shape.size()) refuse("no axis of {} would be left", name);
  }
}

void Selection::expect_steps(const std::set<std::int64_t>& has) const {
  for (const std::int64_t step : steps_) {
    if (has.contains(step)) continue;
    std::vector<std::int64_t> nearest;
    const auto after = has.upper_bound(step);
    if (after != has.begin()) nearest.push_back(*std::prev(after));
    if (after != has.end()) nearest.push_back(*after);
    fail(Reason::kNotFound, "--step: the job has no fields at step {}{}", step,
         nearest.empty() ? "" : fmt::format("; try {}", fmt::join(nearest, " or ")));
  }
}

std::string Selection::slice() const {
  std::vector<std::string> parts;
  parts.reserve(cuts_.size());
  for (const auto& [axis, index] : cuts_) parts.push_back(fmt::format("{}={}", kAxes[axis], index));
  return fmt::to_string(fmt::join(parts, ","));
}

Box Selection::box_in(const Shape& shape) const {
  Box box{Shape(shape.size(), 0), shape};
  for (const auto& [axis, index] : cuts_) {
    box.start.at(shape.size() - 1 - axis) = index;
    box.count.at(shape.size() - 1 - axis) = 1;
  }
  return box;
}

Shape Selection::shape_left(const Shape& shape) const {
  Shape left;
  for (std::size_t place = 0; place < shape.size(); ++place) {
    if (!cuts_.contains(shape.size() - 1 - place)) left.push_back(shape[place]);
  }
  return left;
}

std::array<double, 3> Selection::spacing_left(const std::array<double, 3>& spacing) const {
  std::array<double, 3> left = spacing;
  for (std::size_t axis = 0, count = 0; axis < spacing.size(); ++axis) {
    if (!cuts_.contains(axis)) left.at(count++) = spacing.at(axis);
  }
  return left;
}

Grid Selection::part_of(Grid grid) const {
  for (const auto& [axis, index] : cuts_) {
    grid.origin.at(axis) += static_cast<double>(index) * grid.spacing.at(axis);
    grid.cells.at(axis) = 1;
  }
  return grid;
}

}  // namespace sim::client
