#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "proto/spec/spec.h"
#include "tests/support/problems.h"
#include "tests/support/recording_sink.h"
#include "tests/support/values.h"

namespace sim::testing {

/// The Cahn-Hilliard equation with PFHub's constants, on a small and awkward grid.
constexpr const char* kSpinodal = R"txt(
  grid { cells: [30, 21] spacing: [1.5, 1.25] periodic: [true, true] }
  time { step: 0.1 steps: 40 }
  parameters { key: "rho" value: 5 }
  phase_field {
    free_energy: "rho * (c-0.3)^2 * (0.7-c)^2"
    field { name: "c" conserved: true mobility { constant: 5 } kappa { constant: 2 }
            initial { formula: "0.45 + 0.1*uniform()" } }
  })txt";

/// A phase-field problem, loaded as a worker loads it.
class PhaseFieldCase {
 public:
  PhaseFieldCase(Target target, const std::string& text, const Changes& changes = {})
      : spec_(spec::interpret(problem_from(text, changes))),
        solver(make_solver(std::get<phase_field::Problem>(spec_.model), target, {})) {}

  /// Through the run loop, to the end.
  PhaseFieldCase& run() {
    progress = sim::run(*solver, spec_.output, sink);
    return *this;
  }

  [[nodiscard]] const Grid& grid() const { return std::get<phase_field::Problem>(spec_.model).grid; }
  [[nodiscard]] std::vector<double> field(const std::string& name) const {
    return all_values(*solver->fields().at(name));
  }
  [[nodiscard]] double last(const std::string& column) const { return sink.series.at(column).back(); }

  [[nodiscard]] double metric(const std::string& name) const {
    const std::vector<Scalar> all = solver->metrics();
    return all.at(std::ranges::find(all, name, &Scalar::name) - all.begin()).value;
  }

  /// The field's relative_error from a formula of position.
  [[nodiscard]] double error(const std::string& name, const std::string& exact) const {
    const InputField input{name, name, formula::parse(exact, {"x", "y", "z"})};
    return relative_error(field(name), all_values(*open_input(input, grid(), {})));
  }

 private:
  spec::Spec spec_;

 public:
  std::unique_ptr<Solver> solver;
  RecordingSink sink;
  RunProgress progress;
};

}  // namespace sim::testing
