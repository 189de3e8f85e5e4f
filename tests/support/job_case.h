#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "proto/spec/sections.h"
#include "proto/spec/spec.h"
#include "tests/support/problems.h"
#include "tests/support/recording_sink.h"
#include "tests/support/values.h"

namespace sim::testing {

/// A problem of any kind, loaded as a worker loads it.
class JobCase {
 public:
  JobCase(Target target, const std::string& text, const Changes& changes = {})
      : JobCase(target, problem_from(text, changes), {}) {}

  JobCase(Target target, const v1::Problem& problem, const ArrayOpener& open_array)
      : spec_(spec::interpret(problem)),
        grid_(problem.has_grid() ? spec::read_grid(problem.grid()) : Grid()),
        solver(std::visit([&](const auto& model) { return make_solver(model, target, open_array); }, spec_.model)) {}

  /// Through the run loop, to the end.
  JobCase& run() {
    progress = sim::run(*solver, spec_.output, sink);
    return *this;
  }

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] const spec::Model& model() const { return spec_.model; }
  [[nodiscard]] const OutputPlan& plan() const { return spec_.output; }
  [[nodiscard]] std::vector<double> field(const std::string& name) const {
    return all_values(*solver->fields().at(name));
  }
  [[nodiscard]] double last(const std::string& column) const { return sink.series.at(column).back(); }

  [[nodiscard]] double metric(const std::string& name) const {
    const std::vector<Scalar> all = solver->metrics();
    return all.at(std::ranges::find(all, name, &Scalar::name) - all.begin()).value;
  }

  /// "REASON: message" if it finished without its answer, and otherwise "no error".
  [[nodiscard]] std::string failure() const {
    const std::optional<Error> error = solver->failure();
    return error ? std::string(reason_name(error->reason())) + ": " + error->what() : "no error";
  }

  /// The field's relative_error from a formula of position.
  [[nodiscard]] double error(const std::string& name, const std::string& exact) const {
    const InputField input{name, name, formula::parse(exact, {"x", "y", "z"})};
    return relative_error(field(name), all_values(*open_input(input, grid(), {})));
  }

 private:
  spec::Spec spec_;
  Grid grid_;

 public:
  std::unique_ptr<Solver> solver;
  RecordingSink sink;
  RunProgress progress;
};

}  // namespace sim::testing
