#pragma once

// The parts of a problem that kinds share. Each function refuses what is invalid, naming the field.

#include <string>

#include "kernels/field/grid.h"
#include "kernels/solver/fixed_steps.h"
#include "kernels/solver/input_field.h"
#include "kernels/solver/output_plan.h"
#include "sim/v1/problem.pb.h"

namespace sim::spec {

constexpr std::int64_t kMaxSnapshots = 100'000;
constexpr std::int64_t kMaxSeriesRows = 2'000'000;

Grid read_grid(const v1::Grid& grid);
FixedSteps read_fixed_steps(const v1::Time& time);
OutputPlan read_output(const v1::Output& output, const FixedSteps& time);
Precision read_precision(v1::Problem::Precision precision, Precision fallback);

/// Reads the input fields of one problem.
class InputReader {
 public:
  InputReader(const v1::Problem& problem, const Grid& grid);

  /// A field at the start of the run, where t is 0.
  [[nodiscard]] InputField initial(const v1::InputField& field, const std::string& path) const;
  /// A field that holds for the whole run, and so may not use t.
  [[nodiscard]] InputField steady(const v1::InputField& field, const std::string& path) const;

 private:
  [[nodiscard]] InputField read(const v1::InputField& field, const std::string& path, bool may_use_time) const;

  Shape shape_;
  std::uint64_t seed_;
  formula::Names names_ = {"x", "y", "z", "t"};
  formula::Values values_ = {{"t", 0}};
};

}  // namespace sim::spec
