#include "proto/spec/advection.h"

#include "kernels/core/fail.h"
#include "proto/spec/output.h"
#include "proto/spec/sections.h"

namespace sim::spec {

Spec interpret_advection(const v1::Problem& problem) {
  const Grid grid = read_grid(problem.grid());
  if (grid.dimensions != 2) refuse("grid.cells: advection needs 2 axes, not {}", grid.dimensions);
  if (std::min(grid.cells[0], grid.cells[1]) < advection::kMinSide) {
    refuse("grid.cells: advection needs at least {0} x {0} cells, not {1} x {2}", advection::kMinSide, grid.cells[0],
           grid.cells[1]);
  }
  const FixedSteps time = read_fixed_steps(problem.time());
  const InputReader inputs(problem, grid);
  const v1::Advection& given = problem.advection();
  InputField ink = inputs.initial(given.ink(), "advection.ink");
  InputField u = inputs.steady(given.u(), "advection.u");
  InputField v = inputs.steady(given.v(), "advection.v");
  OutputPlan output = read_output(problem.output(), time);
  return {advection::Problem{grid, time, std::move(ink), std::move(u), std::move(v)},
          read_precision(problem.precision(), Precision::kFloat32), std::move(output)};
}

}  // namespace sim::spec
