#include "proto/spec/sections.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"

namespace sim::spec {
namespace {

void expect_one_an_axis(const char* name, int given, int axes) {
  if (given != 0 && given != axes) refuse("grid.{}: expected {} values, as in grid.cells, not {}", name, axes, given);
}

void expect_period(const char* name, std::int64_t period, std::int64_t steps, std::int64_t most, const char* things) {
  if (period < 0) refuse("output.{}: {} is negative", name, period);
  if (period > 0 && steps / period > most) {
    refuse("output.{}: {} gives {} {}, more than the limit of {}; use at least {}", name, period, steps / period,
           things, most, divide_up(steps, most));
  }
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
  if (!(time.step() > 0)) refuse("time.step: must be given and positive, not {}", time.step());
  if (time.steps() < 0) refuse("time.steps: {} is negative", time.steps());
  if (time.end() < 0) refuse("time.end: {} is negative", time.end());
  switch (time.stop_case()) {
    case v1::Time::kSteps: return within("time.steps", [&] { return FixedSteps::counted(time.step(), time.steps()); });
    case v1::Time::kEnd: return within("time.end", [&] { return FixedSteps::until(time.step(), time.end()); });
    case v1::Time::STOP_NOT_SET: break;
  }
  refuse("time: give steps or end");
}

OutputPlan read_output(const v1::Output& output, const FixedSteps& time) {
  expect_period("series_every", output.series_every(), time.count, kMaxSeriesRows, "rows");
  expect_period("snapshot_every", output.snapshot_every(), time.count, kMaxSnapshots, "snapshots");
  OutputPlan plan{
      output.series_every(), output.snapshot_every(), {output.snapshot_times().begin(), output.snapshot_times().end()}};
  if (plan.snapshot_every > 0 && !plan.snapshot_times.empty())
    refuse("output: give snapshot_every or snapshot_times, not both");
  if (std::ssize(plan.snapshot_times) > kMaxSnapshots) {
    refuse("output.snapshot_times: {} snapshots are more than the limit of {}", plan.snapshot_times.size(),
           kMaxSnapshots);
  }
  for (const double moment : plan.snapshot_times) {
    if (moment < 0 || time.first_reaching(moment) > time.count) {
      refuse("output.snapshot_times: {} is outside the run, which goes from 0 to {:g}", moment, time.end);
    }
  }
  std::ranges::sort(plan.snapshot_times);
  return plan;
}

Precision read_precision(v1::Problem::Precision precision, Precision fallback) {
  if (precision == v1::Problem::PRECISION_UNSPECIFIED) return fallback;
  return precision == v1::Problem::FLOAT32 ? Precision::kFloat32 : Precision::kFloat64;
}

InputReader::InputReader(const v1::Problem& problem, const Grid& grid) : shape_(grid.shape()), seed_(problem.seed()) {
  for (const auto& entry : problem.parameters()) {
    within("parameters", [&] { formula::check_name(entry.first); });
    names_.insert(entry.first);
    values_[entry.first] = entry.second;
  }
}

InputField InputReader::initial(const v1::InputField& field, const std::string& path) const {
  return read(field, path, true);
}

InputField InputReader::steady(const v1::InputField& field, const std::string& path) const {
  return read(field, path, false);
}

InputField InputReader::read(const v1::InputField& field, const std::string& path, bool may_use_time) const {
  switch (field.source_case()) {
    case v1::InputField::kConstant: return {path, path, formula::Formula::constant(field.constant()), seed_};
    case v1::InputField::kFormula:
      return within(path + ".formula", [&] {
        const formula::Formula parsed = formula::parse(field.formula(), names_);
        if (!may_use_time && parsed.uses("t")) refuse("this field is steady, so it cannot depend on t");
        return InputField{path, path, formula::bind(parsed, values_), seed_};
      });
    case v1::InputField::kArray: {
      const std::string& file = field.array().source();
      const std::string label = file.empty() ? path : fmt::format("{} ({})", path, shorten(file, 400));
      return within(label, [&] {
        const StoredArray array = from_message(field.array());
        expect_shape(array.info.shape, shape_);
        return InputField{path, label, array, seed_};
      });
    }
    case v1::InputField::kFile:
      refuse("{}.file: the server opens no files; upload the array and give `array`, as simctl does", path);
    case v1::InputField::SOURCE_NOT_SET: break;
  }
  refuse("{}: give a constant, a formula or a file, such as {{ constant: 0 }}", path);
}

}  // namespace sim::spec
