#include "kernels/molecular/cells.h"

#include <bit>
#include <cstring>

namespace sim::molecular {
namespace {

constexpr double kCellsAReachAlongX = 8;
constexpr double kMostCellsAnAtom = 2;
constexpr double kFewCells = 4096;

constexpr int kLanes = 8;
using Lanes = std::array<int, kLanes>;

// For each set of lanes, as the bits of a number: those lanes, packed to the front.
constexpr auto kPackedLanes = [] {
  std::array<Lanes, 1 << kLanes> table{};
  for (std::size_t set = 0; set < table.size(); ++set) {
    for (int lane = 0, count = 0; lane < kLanes; ++lane) {
      if ((set >> lane & 1) != 0) table[set][count++] = lane;
    }
  }
  return table;
}();

// Tests kLanes atoms at a time, and writes kLanes entries each time, so that no branch depends on a distance.
SIM_SIMD_CLONES int list_neighbours(const CellView& view, int rank, int* __restrict row, int room) {
  const Spot own = view.spot(rank);
  const auto unit = view.units<float>();
  const float squared_reach = view.grid.reach * view.grid.reach;
  constexpr Lanes kBits = {1, 2, 4, 8, 16, 32, 64, 128};
  int count = 0;
  view.for_each_run(own, [&](int first, int end) {
    for (; first < end; first += kLanes) {
      int near = 0;
#pragma omp simd reduction(| : near)
      for (int lane = 0; lane < kLanes; ++lane)
        near |= view.squared_distance(own, first + lane, unit) < squared_reach ? kBits[lane] : 0;
      const auto own_lane = std::min<unsigned>(rank - first, kLanes);
      const unsigned found = near & ((1U << std::min(end - first, kLanes)) - 1) & ~(1U << own_lane);
      int* out = row + std::min(count, room - kLanes);
#pragma omp simd
      for (int lane = 0; lane < kLanes; ++lane) out[lane] = first + kPackedLanes[found][lane];
      count += std::popcount(found);
    }
  });
  return count > room - kLanes ? std::max(count, room) : count;
}

}  // namespace

CellGrid::CellGrid(const Triple& box, double radius, int atoms, int way)
    : reach(static_cast<float>(radius * (1 + 1e-5) + std::ranges::max(box) * 0x1p-30)) {
  Triple cells = {box[0] / reach * kCellsAReachAlongX, box[1] / reach, box[2] / reach};
  for (double& count : cells) count = std::max(count, 1.0);
  while (cells[0] * cells[1] * cells[2] > std::max(kMostCellsAnAtom * atoms, kFewCells)) {
    const Triple in_reaches = {cells[0] / kCellsAReachAlongX, cells[1], cells[2]};
    const auto longest = std::ranges::max_element(in_reaches) - in_reaches.begin();
    cells.at(longest) /= 2;
    axes.at(longest).folds *= 2;
  }
  for (int axis = 0; CellAxis & along : axes) {
    const double unfolded = cells.at(axis) * along.folds;
    if (along.folds > 1 && way > 0) along.folds += 2 * way - 1;
    along.cells = std::max(static_cast<int>(unfolded / along.folds), 1);
    along.width = static_cast<float>(box.at(axis) / along.folds / along.cells);
    along.unit = box.at(axis) * 0x1p-32;
    units_a_length.at(axis++) = 1 / along.unit;
  }
}

int CellView::list_by_simd(int rank, int* row, int room) const { return list_neighbours(*this, rank, row, room); }

}  // namespace sim::molecular
