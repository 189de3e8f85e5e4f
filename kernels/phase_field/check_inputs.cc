// The solver's checks of the start, on the host, a piece of the grid at a time.

#include <algorithm>

#include "kernels/phase_field/explicit_limit.h"
#include "kernels/phase_field/host_cells.h"
#include "kernels/phase_field/linear_term.h"

namespace sim::phase_field {
namespace {

constexpr std::int64_t kPiece = 1 << 15;

// Over the cells inside any mask.
template <class Real>
std::vector<Summary> summarise_start(HostCells<Real>& cells, const Grid& grid, std::span<const Expr> wanted) {
  const auto evaluation = cells.prepare(wanted);
  std::vector<Summary> summaries(wanted.size());
  for (std::int64_t first = 0; first < grid.cell_count(); first += kPiece) {
    const int count = static_cast<int>(std::min(kPiece, grid.cell_count() - first));
    cells.read(first, count);
    evaluation.run(count, first);
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      for (int cell = 0; cell < count; ++cell) {
        if (cells.is_inside(cell)) summaries[i].merge(Summary::of((*evaluation.values)[i][cell], first + cell));
      }
    }
  }
  return summaries;
}

}  // namespace

void check_inputs_of(const Problem& problem, Precision precision, const ArrayOpener& open_array) {
  if (!problem.by_differences) check_step(problem);
  with_real(precision, [&]<class Real>(Real) {
    HostCells<Real> cells(problem, open_array, static_cast<int>(std::min(kPiece, problem.grid.cell_count())));
    const Summariser summarise = [&](std::span<const Expr> wanted) {
      return summarise_start(cells, problem.grid, wanted);
    };
    check_conditions(problem, cells.terms(), summarise);
    if (problem.by_differences) check_explicit_step(problem, cells.graph(), cells.terms(), summarise, open_array);
  });
}

}  // namespace sim::phase_field
