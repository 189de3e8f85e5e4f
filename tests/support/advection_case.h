#pragma once

// Runs an AdvectionCase on the product's solver.

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <vector>

#include "kernels/advection/problem.h"
#include "tests/support/plain_advection.h"
#include "tests/support/values.h"

namespace sim::testing {

/// Sets each cell to `value(x, y)`, with its centre in the unit square.
template <class Value>
std::vector<double> tabulate(const AdvectionCase& problem, Value value) {
  std::vector<double> field;
  field.reserve(static_cast<std::size_t>(problem.nx) * problem.ny);
  for (int y = 0; y < problem.ny; ++y) {
    for (int x = 0; x < problem.nx; ++x) field.push_back(value((x + 0.5) / problem.nx, (y + 0.5) / problem.ny));
  }
  return field;
}

inline advection::Problem problem_of(const AdvectionCase& given) {
  const Grid grid{2, {given.nx, given.ny, 1}, {}, {given.dx, given.dy, 0}, {given.periodic_x, given.periodic_y, false}};
  const auto input = [&](const char* name) {
    return InputField{name, name, StoredArray{name, {Precision::kFloat64, grid.shape()}}};
  };
  return {grid, FixedSteps::counted(given.dt, given.steps), input("ink"), input("u"), input("v")};
}

class BorrowedArray : public ArraySource {
 public:
  BorrowedArray(const ArrayInfo& info, std::span<const double> values) : ArraySource(info), values_(values) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    std::ranges::copy(std::as_bytes(values_).subspan(offset, out.size()), out.begin());
  }

 private:
  std::span<const double> values_;
};

/// Serves the inputs of problem_of(given), and borrows `given`.
inline ArrayOpener arrays_of(const AdvectionCase& given) {
  return [&given](const StoredArray& array) {
    const std::map<std::string, std::span<const double>> inputs = {{"ink", given.ink}, {"u", given.u}, {"v", given.v}};
    return std::make_unique<BorrowedArray>(array.info, inputs.at(array.digest));
  };
}

inline std::unique_ptr<Solver> solver_for(const AdvectionCase& given, Target target) {
  return make_solver(problem_of(given), target, arrays_of(given));
}

inline std::vector<double> ink_of(Solver& solver) { return all_values(*solver.fields().at("ink")); }

inline std::vector<double> solve(const AdvectionCase& given, Target target) {
  const auto solver = solver_for(given, target);
  solver->advance({});
  return ink_of(*solver);
}

}  // namespace sim::testing
