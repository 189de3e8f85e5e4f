#include "kernels/solver/input_field.h"

#include <fmt/ranges.h>

#include <cmath>
#include <ranges>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "kernels/formula/program.h"

namespace sim {
namespace {

class FormulaArray : public ArraySource {
 public:
  FormulaArray(formula::Program program, const Grid& grid)
      : ArraySource({Precision::kFloat64, grid.shape()}), program_(std::move(program)), grid_(grid) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    values_.resize(out.size() / sizeof(double));
    formula::evaluate(program_, grid_, offset / std::int64_t{sizeof(double)}, std::span(values_));
    copy_bytes(std::as_bytes(std::span(values_)), out);
  }

 private:
  formula::Program program_;
  Grid grid_;
  std::vector<double> values_;
};

// Names the field in every error, and applies its map.
class StoredInput : public ArraySource {
 public:
  StoredInput(InputField input, const Grid& grid, std::unique_ptr<ArraySource> stored)
      : ArraySource({input.map.empty() ? stored->info().precision : Precision::kFloat64, stored->info().shape}),
        input_(std::move(input)),
        grid_(grid),
        stored_(std::move(stored)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    within(input_.label, [&] { input_.map.empty() ? stored_->read(offset, out) : read_mapped(offset, out); });
  }

 private:
  void read_mapped(std::int64_t offset, std::span<std::byte> out) {
    values_.resize(out.size() / sizeof(double));
    std::int64_t cell = offset / std::int64_t{sizeof(double)};
    read_values(*stored_, cell, std::span(values_));
    for (double& value : values_) value = value_of(value, cell++);
    copy_bytes(std::as_bytes(std::span(values_)), out);
  }

  [[nodiscard]] double value_of(double label, std::int64_t cell) const {
    const auto entry = input_.map.find(label);
    if (entry != input_.map.end() && entry->first == label) return entry->second;  // NaN finds any entry
    refuse("the map has no value for the label {} {}; its keys are {}", label, locate(grid_, cell),
           shorten(fmt::to_string(fmt::join(std::views::keys(input_.map), ", ")), 200));
  }

  InputField input_;
  Grid grid_;
  std::unique_ptr<ArraySource> stored_;
  std::vector<double> values_;
};

void hash(const formula::Node& node, Hasher& hasher) {
  using Kind = formula::Node::Kind;
  switch (node.kind) {
    case Kind::kNumber:
      hasher.add_word("#");
      hasher.add_number(node.number);
      break;
    case Kind::kName: hasher.add_word(node.name); break;
    case Kind::kUniform: hasher.add_word("uniform"); break;
    case Kind::kNormal: hasher.add_word("normal"); break;
    case Kind::kOperation: hasher.add_word(signature(node.operation).spelling); break;
  }
}

}  // namespace

std::unique_ptr<ArraySource> open_input(const InputField& input, const Grid& grid, const ArrayOpener& open_array) {
  if (const auto* array = std::get_if<StoredArray>(&input.source))
    return std::make_unique<StoredInput>(input, grid, within(input.label, [&] { return open_array(*array); }));
  return std::make_unique<FormulaArray>(compile(std::get<formula::Formula>(input.source), input.seed, input.name),
                                        grid);
}

Summary scan_input(const InputField& input, const Grid& grid, const ArrayOpener& open_array) {
  Summary summary;
  for_each_run<double>(*open_input(input, grid, open_array), [&](std::int64_t cell, std::span<const double> run) {
    for (const double value : run) {
      if (!std::isfinite(value)) refuse_non_finite(input, grid, cell, value, Precision::kFloat64);
      summary.merge(Summary::of(value, cell++));
    }
  });
  return summary;
}

bool InputField::is_zero() const { return constant_value(*this, {}) == 0; }

bool uses_time(const InputField& input) {
  const auto* tree = std::get_if<formula::Formula>(&input.source);
  return tree != nullptr && tree->uses("t");
}

InputField with_values(InputField input, const formula::Values& values) {
  if (auto* tree = std::get_if<formula::Formula>(&input.source)) *tree = formula::bind(*tree, values);
  return input;
}

std::optional<double> constant_value(const InputField& input, const formula::Values& known) {
  const auto* tree = std::get_if<formula::Formula>(&input.source);
  if (tree == nullptr) return std::nullopt;
  const formula::Node root = formula::bind(*tree, known).nodes.back();
  return root.kind == formula::Node::Kind::kNumber ? std::optional(root.number) : std::nullopt;
}

bool is_on_faces(const InputField& component, const Grid& grid) {
  const auto* array = std::get_if<StoredArray>(&component.source);
  return array != nullptr && array->info.shape != grid.shape();
}

std::string locate(const Grid& grid, std::int64_t cell) {
  if (grid.spacing == std::array<double, 3>{}) return fmt::format("at index {}", cell);
  std::vector<std::string> coordinates(grid.dimensions);
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    coordinates[axis] = fmt::format("{} = {:g}", "xyz"[axis], grid.centre(axis, grid.position(cell).at(axis)));
  }
  return fmt::format("at index {}, where {}", format_shape(unravel(cell, grid.shape())), fmt::join(coordinates, ", "));
}

void refuse_non_finite(const InputField& input, const Grid& grid, std::int64_t cell, double value,
                       Precision precision) {
  const bool may_overflow = std::isinf(value) && precision == Precision::kFloat32;
  refuse("{}: {} {}; every value must be finite{}", input.label, std::isnan(value) ? "NaN" : "infinity",
         locate(grid, cell),
         may_overflow ? " in float32, which ends at 3.4e38; larger ones need precision: FLOAT64" : "");
}

void hash(const InputField& input, Hasher& hasher) {
  hasher.add_word(input.name);
  if (const auto* array = std::get_if<StoredArray>(&input.source)) {
    hasher.add_word(precision_name(array->info.precision));
    hasher.add_word(array->digest);
    for (const auto& [label, value] : input.map) {
      hasher.add_word("map");
      hasher.add_number(label);
      hasher.add_number(value);
    }
    return;
  }
  const auto& tree = std::get<formula::Formula>(input.source);
  for (const formula::Node& node : tree.nodes) hash(node, hasher);
  if (tree.random()) hasher.add_word(std::to_string(input.seed));
}

void hash(const Grid& grid, Hasher& hasher) {
  hasher.add_number(grid.dimensions);
  for (int axis = 0; axis < grid.dimensions; ++axis) {
    hasher.add_number(grid.cells.at(axis));
    hasher.add_number(grid.origin.at(axis));
    hasher.add_number(grid.spacing.at(axis));
    hasher.add_word(grid.periodic.at(axis) ? "periodic" : "wall");
  }
}

}  // namespace sim
