#include "kernels/elliptic/settings.h"

#include <algorithm>
#include <bit>

#include "kernels/core/digest.h"
#include "kernels/elliptic/coarsening.h"
#include "kernels/elliptic/geometric/level.h"
#include "kernels/elliptic/tiles/tiling.h"
#include "kernels/fft/modes.h"

namespace sim::elliptic {
namespace {

constexpr std::int64_t kDouble = sizeof(double);
constexpr std::int64_t kFewCells = 1 << 21;  // where launches and waits cost more than any transform
constexpr std::int64_t kBytesPerNode = 136;  // of an aggregate with six edges

// How many cells all the coarser levels have together.
std::int64_t coarse_cells(const Grid& grid, Stretch stretch) {
  std::int64_t total = 0;
  for (Coarsening level(grid, stretch); count_of(level.cells()) > 1;) {
    level = level.next();
    total += count_of(level.cells());
  }
  return total;
}

std::int64_t aggregate_bytes(const Grid& grid, Stretch stretch) {
  return 2 * std::int64_t{sizeof(int)} * grid.cell_count() + kBytesPerNode * coarse_cells(grid, stretch);
}

std::int64_t transform_bytes(const Outline& outline) {
  const Grid grid = mirrored_grid(outline.grid, outline.fixed);
  const fft::Modes modes(grid);
  return kDouble * count_of(modes.extent()) * ((modes.is_half_spectrum() ? 2 : 3) + fft::work_arrays(grid));
}

}  // namespace

// docs/performance.md has the times behind this.
Method fastest_method(const Outline& outline, Use use) {
  if (!outline.uniform) return Method::kMultigrid;
  if (use == Use::kEveryStep && outline.grid.cell_count() <= kFewCells) return Method::kTransform;
  const Grid grid = mirrored_grid(outline.grid, outline.fixed);
  const int most_growth = grid.dimensions == 3 ? 2 : 1;
  const bool quick = !fft::has_large_factor(grid) && grid.cell_count() <= most_growth * outline.grid.cell_count();
  return quick ? Method::kTransform : Method::kMultigrid;
}

int usual_tile(const Grid& grid) {
  const int side = std::ranges::max(grid.cells);
  if (side <= 256) return 8;
  return side <= 1024 ? 16 : 32;
}

Grid mirrored_grid(const Grid& grid, const std::array<bool, 6>& fixed) {
  Grid mirrored = grid;
  for (int side = 0; side < 2 * grid.dimensions; side += 2) {
    if (fixed.at(side) != fixed.at(side + 1)) mirrored.cells.at(side / 2) *= 2;
  }
  return mirrored;
}

std::int64_t work_bytes(const Outline& outline, Method method) {
  const Grid& grid = outline.grid;
  const std::int64_t array = kDouble * grid.cell_count();
  const std::int64_t indices = std::int64_t{grid.cells[0]} + grid.cells[1] + grid.cells[2];
  const std::int64_t tables = indices * (2 * kDouble + 2 * std::int64_t{sizeof(geometric::Link)});
  // The residual and the correction; with variable coefficients, also the couplings and two vectors for gradients.
  const std::int64_t iteration = tables + array * (outline.uniform ? 2 : 5 + grid.dimensions);
  switch (method) {
    case Method::kTransform: return iteration + transform_bytes(outline);
    case Method::kInterpolatedStencil: return iteration + array + array / 4;
    case Method::kAdditiveCorrection: return iteration + aggregate_bytes(grid, Stretch::kIgnore);
    case Method::kMultigrid: break;
  }
  if (!outline.uniform) return iteration + aggregate_bytes(grid, Stretch::kEvenOut);
  return tables + 3 * std::int64_t{sizeof(float)} * (grid.cell_count() + coarse_cells(grid, Stretch::kEvenOut));
}

CutsAllowed cuts_allowed(const Outline& outline, const Settings& settings) {
  const Grid& grid = outline.grid;
  if (settings.method == Method::kTransform || grid.cell_count() <= geometric::kSmallCells) return {};
  if (settings.method == Method::kInterpolatedStencil) return {settings.tile, settings.tile, 0};
  return {grid.periodic[0] ? 0 : 2, 2, 2};  // the CPU's passes take all but the ends of a row to be alike
}

Subdomain subdomain_of(const Outline& outline, const Settings& settings, const Extent& blocks, Ranks* ranks) {
  const Grid& grid = outline.grid;
  CutsAllowed cuts = cuts_allowed(outline, settings);
  if (settings.method == Method::kInterpolatedStencil)
    return {grid, Partition(grid, blocks, cuts), tiles::kLaunches * settings.tile / 2, ranks};
  // Aggregates are gathered at the first level that a cut would split, so those cuts give up some balance for depth.
  constexpr int kLeastUnits = 8;
  for (int axis = 0; axis < 3 && (!outline.uniform || settings.method != Method::kMultigrid); ++axis) {
    const auto unit = static_cast<int>(std::bit_floor<unsigned>(grid.cells.at(axis) / blocks.at(axis) / kLeastUnits));
    if (cuts.at(axis) > 0) cuts.at(axis) = std::max(cuts.at(axis), unit);
  }
  return {grid, Partition(grid, blocks, cuts), 2 * geometric::kHalfSweeps, ranks};  // for a pass down and a pass up
}

void hash(const Settings& settings, Hasher& hasher) {
  constexpr std::array kNames = {"multigrid", "additive correction", "interpolated stencil", "transform"};
  hasher.add_word(kNames.at(static_cast<std::size_t>(settings.method)));
  hasher.add_number(settings.goal.tolerance);
  hasher.add_word(settings.full_multigrid ? "full" : "v");
  hasher.add_number(settings.tile);
}

}  // namespace sim::elliptic
