#include "proto/spec/sections.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim::spec {
namespace {

constexpr double kStepsWhenDriven = 1000;

void expect_one_an_axis(const char* name, int given, int axes) {
  if (given != 0 && given != axes) refuse("grid.{}: expected {} values, as in grid.cells, not {}", name, axes, given);
}

void expect_step_and_stop(const v1::Time& time) {
  if (!(time.step() > 0)) refuse("time.step: must be given and positive, not {}", time.step());
  if (time.steps() < 0) refuse("time.steps: {} is negative", time.steps());
  if (time.end() < 0) refuse("time.end: {} is negative", time.end());
  if (time.stop_case() == v1::Time::STOP_NOT_SET) refuse("time: give steps or end");
}

}  // namespace

Grid read_grid(const v1::Grid& grid) {
  const int axes = grid.cells_size();
  if (axes < 1 || axes > 3) refuse("grid.cells: expected one number an axis, such as [256, 128], not {}", axes);
  if (grid.length().empty() == grid.spacing().empty()) refuse("grid: give exactly one of length and spacing");
  expect_one_an_axis("length", grid.length_size(), axes);
  expect_one_an_axis("spacing", grid.spacing_size(), axes);
  expect_one_an_axis("origin", grid.origin_size(), axes);
  expect_one_an_axis("periodic", grid.periodic_size(), axes);

  Grid box{.dimensions = axes};
  const bool by_length = !grid.length().empty();
  for (int axis = 0; axis < axes; ++axis) {
    const int cells = grid.cells(axis);
    if (cells < 1) refuse("grid.cells: {} is not positive", cells);
    const double size = by_length ? grid.length(axis) : grid.spacing(axis);
    const double spacing = by_length ? size / cells : size;
    if (!(spacing > 0)) refuse("grid.{}: {} is not positive", by_length ? "length" : "spacing", size);
    box.cells.at(axis) = cells;
    box.spacing.at(axis) = spacing;
    box.origin.at(axis) = grid.origin().empty() ? 0 : grid.origin(axis);
    box.periodic.at(axis) = !grid.periodic().empty() && grid.periodic(axis);
  }
  within("grid.cells", [&] { value_count(box.shape()); });
  return box;
}

FixedSteps read_fixed_steps(const v1::Time& time) {
  if (time.has_tolerance()) refuse("time.tolerance: this kind of problem has only fixed steps");
  if (time.has_longest_step()) refuse("time.longest_step: only adaptive steps have one; add time.tolerance");
  expect_step_and_stop(time);
  if (time.has_end()) return within("time.end", [&] { return FixedSteps::until(time.step(), time.end()); });
  return within("time.steps", [&] { return FixedSteps::counted(time.step(), time.steps()); });
}

Schedule read_schedule(const v1::Time& time, bool driven) {
  if (!time.has_tolerance()) return read_fixed_steps(time);
  expect_step_and_stop(time);
  if (!(time.tolerance() > 0))
    refuse("time.tolerance: {} is not positive; leave it out for fixed steps", time.tolerance());
  if (!time.has_end()) refuse("time: adaptive steps need end, not steps");
  if (time.has_longest_step() && !(time.longest_step() > 0))
    refuse("time.longest_step: {} is not positive", time.longest_step());
  const double usual_limit = driven ? time.end() / kStepsWhenDriven : HUGE_VAL;
  return AdaptiveSteps{time.step(), time.end(), time.tolerance(),
                       time.has_longest_step() ? time.longest_step() : usual_limit};
}

Precision read_precision(v1::Problem::Precision precision, Precision fallback) {
  if (precision == v1::Problem::PRECISION_UNSPECIFIED) return fallback;
  return precision == v1::Problem::FLOAT32 ? Precision::kFloat32 : Precision::kFloat64;
}

v1::InputField or_constant(bool given, const v1::InputField& field, double fallback) {
  if (given) return field;
  v1::InputField constant;
  constant.set_constant(fallback);
  return constant;
}

InputReader::InputReader(const v1::Problem& problem, Shape shape) : shape_(std::move(shape)), seed_(problem.seed()) {
  for (const auto& entry : problem.parameters()) {
    within("parameters", [&] { formula::check_name(entry.first); });
    names_.insert(entry.first);
    values_[entry.first] = entry.second;
  }
}

InputReader InputReader::on_side(int side) const {
  InputReader reader = *this;
  reader.shape_.erase(reader.shape_.end() - 1 - side / 2);
  return reader;
}

InputReader InputReader::or_on_faces(int axis) const {
  InputReader reader = *this;
  ++reader.other_shape_.emplace(shape_).rbegin()[axis];
  return reader;
}

InputField InputReader::timed(const v1::InputField& field, const std::string& path) const {
  formula::Values parameters = values_;
  parameters.erase("t");
  return with_values(changing(field, path, {}), parameters);
}

InputField InputReader::initial(const v1::InputField& field, const std::string& path) const {
  return with_values(changing(field, path, {}), values_);
}

InputField InputReader::steady(const v1::InputField& field, const std::string& path) const {
  if (field.has_formula() && parse(field.formula(), path + ".formula", {}).uses("t")) {
    refuse("{}.formula: this field is steady, so it cannot depend on t", path);
  }
  return initial(field, path);
}

formula::Formula InputReader::parse(const std::string& text, const std::string& path, formula::Names more) const {
  more.insert(names_.begin(), names_.end());
  return within(path, [&] { return formula::parse(text, more); });
}

formula::Formula InputReader::of_position(const std::string& text, const std::string& path) const {
  const formula::Formula tree = parse(text, path, {});
  if (tree.uses("t")) refuse("{}: this is steady, so it cannot depend on t", path);
  return formula::bind(tree, values_);
}

InputField InputReader::stored(const v1::Array& given, const v1::InputField& field, const std::string& path) const {
  const std::string label = given.source().empty() ? path : fmt::format("{} ({})", path, shorten(given.source(), 400));
  return within(label, [&] {
    const StoredArray array = from_message(given);
    if (array.info.shape != other_shape_) expect_shape(array.info.shape, shape_);
    return InputField{path, label, array, seed_, {field.map().begin(), field.map().end()}};
  });
}

InputField InputReader::changing(const v1::InputField& field, const std::string& path,
                                 const formula::Names& more) const {
  if (!field.map().empty() && (field.has_constant() || field.has_formula()))
    refuse("{}.map: only the labels of a file can be mapped; a formula can use if(c, a, b)", path);
  if (!field.has_file() && (!field.dataset().empty() || field.first_row() != v1::InputField::FIRST_ROW_UNSPECIFIED))
    refuse("{}: dataset and first_row tell how to read a `file`, and there is none", path);
  switch (field.source_case()) {
    case v1::InputField::kConstant: return {path, path, formula::Formula::constant(field.constant()), seed_};
    case v1::InputField::kFormula: return {path, path, parse(field.formula(), path + ".formula", more), seed_};
    case v1::InputField::kArray: return stored(field.array(), field, path);
    case v1::InputField::kResult:
      if (field.result().job().empty()) refuse("{}.result.job: give the id of a job", path);
      // Only a server knows that job's array, so until one has said, it is taken to fit.
      return stored(
          field.result().has_array() ? field.result().array() : to_message(StoredArray{"", {.shape = shape_}}), field,
          path);
    case v1::InputField::kFile:
      refuse("{}.file: the server opens no files; upload the array and give `array`, as simctl does", path);
    case v1::InputField::SOURCE_NOT_SET: break;
  }
  refuse("{}: give a constant, a formula or a file, such as {{ constant: 0 }}", path);
}

}  // namespace sim::spec
