#pragma once

// Cell lists: atoms sorted by the cell that they are in, so that those near any one lie in a few runs.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include "kernels/device/fill_and_copy.h"
#include "kernels/device/sort.h"
#include "kernels/device/sums.h"
#include "kernels/device/tabulate.h"
#include "kernels/edges/planning_steps.h"
#include "kernels/molecular/space.h"

namespace sim::molecular {

/// Coordinates in units of 2^-32 of the box's sides. Their differences wrap round to the nearest image, are exact, and
/// cannot lead outside the cells.
using Spot = std::array<std::uint32_t, 3>;

/// The cells along one axis. In a box that is mostly empty, space is folded onto them several times over, so that they
/// are few and yet small.
struct CellAxis {
  int cells = 1;
  std::uint32_t folds = 1;
  float width = 0;  ///< of a cell
  double unit = 0;  ///< of a Spot

  struct Place {
    int cell;
    float share;  ///< of the way across it
  };

  [[nodiscard]] SIM_INLINE Place locate(std::uint32_t coordinate) const {
    const std::uint32_t folded = coordinate * folds;
    const std::uint64_t scaled = std::uint64_t{folded} * static_cast<std::uint32_t>(cells);
    return {static_cast<int>(scaled >> 32), static_cast<float>(static_cast<std::uint32_t>(scaled)) * 0x1p-32F};
  }

  /// Of a cell that is less than `cells` outside.
  [[nodiscard]] SIM_INLINE int wrap(int cell) const {
    if (cell < 0) return cell + cells;
    return cell < cells ? cell : cell - cells;
  }

  // A cell has two others beside it, unless there are too few.
  [[nodiscard]] SIM_INLINE int lowest_offset() const { return cells > 2 ? -1 : 0; }
  [[nodiscard]] SIM_INLINE int highest_offset() const { return cells > 1 ? 1 : 0; }

  /// To the nearest point of the cell at that offset.
  [[nodiscard]] SIM_INLINE float gap(Place from, int offset) const {
    if (offset == 0) return 0;
    if (cells == 2) return width * lesser(from.share, 1 - from.share);
    return width * (offset < 0 ? from.share : 1 - from.share);
  }
};

/// Cells are at least `reach` wide along y and z, and thin along x, where they follow each other in memory.
struct CellGrid {
  /// A lattice whose rows share a factor with the folds piles up in a few cells. The folds of these ways share none.
  static constexpr int kWaysToFold = 3;

  /// The first way has the most cells.
  CellGrid(const Triple& box, double radius, int atoms, int way);

  [[nodiscard]] bool is_folded() const { return axes[0].folds > 1 || axes[1].folds > 1 || axes[2].folds > 1; }
  [[nodiscard]] int count() const { return axes[0].cells * axes[1].cells * axes[2].cells; }

  [[nodiscard]] SIM_INLINE int cell_of(const Spot& spot) const {
    return (axes[2].locate(spot[2]).cell * axes[1].cells + axes[1].locate(spot[1]).cell) * axes[0].cells +
           axes[0].locate(spot[0]).cell;
  }

  /// Of a position within the box.
  template <class Real>
  [[nodiscard]] SIM_INLINE Spot spot_of(const Real* position) const {
    const auto along = [&](int axis) {
      return static_cast<std::uint32_t>(static_cast<std::int64_t>(position[axis] * units_a_length[axis]));
    };
    return {along(0), along(1), along(2)};
  }

  std::array<CellAxis, 3> axes;
  Triple units_a_length{};
  float reach;  ///< the radius, and a little for rounding
};

/// Atoms are named by rank: cell by cell, and by their rows in the input within each. It is an edges::Neighbourhood.
struct CellView {
  CellGrid grid;
  const int* starts;
  std::array<const std::uint32_t*, 3> spots;

  [[nodiscard]] SIM_INLINE Spot spot(int rank) const { return {spots[0][rank], spots[1][rank], spots[2][rank]}; }

  [[nodiscard]] SIM_INLINE Triple position(int rank) const {
    return {spots[0][rank] * grid.axes[0].unit, spots[1][rank] * grid.axes[1].unit, spots[2][rank] * grid.axes[2].unit};
  }

  template <class Real>
  [[nodiscard]] SIM_INLINE std::array<Real, 3> units() const {
    return {static_cast<Real>(grid.axes[0].unit), static_cast<Real>(grid.axes[1].unit),
            static_cast<Real>(grid.axes[2].unit)};
  }

  template <class Real>
  [[nodiscard]] SIM_INLINE Real squared_distance(const Spot& from, int to, const std::array<Real, 3>& unit) const {
    const auto along = [&](int axis) {
      return static_cast<Real>(static_cast<std::int32_t>(spots[axis][to] - from[axis])) * unit[axis];
    };
    return along(0) * along(0) + along(1) * along(1) + along(2) * along(2);
  }

  /// Calls `visit(first, end)` on runs of ranks that hold, once, each atom within reach of the spot.
  template <class Visit>
  SIM_INLINE void for_each_run(const Spot& from, const Visit& visit) const {
    const auto& [along_x, along_y, along_z] = grid.axes;
    const CellAxis::Place x = along_x.locate(from[0]);
    const CellAxis::Place y = along_y.locate(from[1]);
    const CellAxis::Place z = along_z.locate(from[2]);
    const float cells_a_length = 1 / along_x.width;
    for (int up = along_z.lowest_offset(); up <= along_z.highest_offset(); ++up) {
      for (int over = along_y.lowest_offset(); over <= along_y.highest_offset(); ++over) {
        const float gap_y = along_y.gap(y, over);
        const float gap_z = along_z.gap(z, up);
        const float left = grid.reach * grid.reach - gap_y * gap_y - gap_z * gap_z;
        if (left < 0) continue;
        const int first_cell =
            (along_z.wrap(z.cell + up) * along_y.cells + along_y.wrap(y.cell + over)) * along_x.cells;
        visit_line(starts + first_cell, x, std::sqrt(left) * cells_a_length, visit);
      }
    }
  }

  SIM_INLINE int list(int rank, int* row, int room) const {
#ifdef __CUDA_ARCH__
    const Spot own = spot(rank);
    const auto unit = units<float>();
    // Entries are stored four at a time, as each store of a thread is a transaction of its own.
    int4 last{};
    int count = 0;
    const auto append = [&](int entry) {
      last = {last.y, last.z, last.w, entry};
      if (++count % 4 == 0 && count <= room) *reinterpret_cast<int4*>(row + count - 4) = last;
    };
    for_each_run(own, [&](int first, int end) {
#pragma unroll 4
      for (int other = first; other < end; ++other) {
        if (squared_distance(own, other, unit) < grid.reach * grid.reach && other != rank) append(other);
      }
    });
    const int found = count;
    while (count % 4 != 0) append(rank);
    return found;
#else
    return list_by_simd(rank, row, room);
#endif
  }

  int list_by_simd(int rank, int* row, int room) const;

 private:
  // The cells within `half` of them on either side of the place.
  template <class Visit>
  SIM_INLINE void visit_line(const int* line_starts, CellAxis::Place at, float half, const Visit& visit) const {
    const int cells = grid.axes[0].cells;
    const int before = static_cast<int>(half + 1 - at.share);
    const int count = std::min(before + 1 + static_cast<int>(half + at.share), cells);
    const int first = count == cells ? 0 : grid.axes[0].wrap(at.cell - before);
    // A loop, so that `visit` is compiled once.
    for (int from = first, end = first + count; end > 0; from = 0, end -= cells)
      visit(line_starts[from], line_starts[std::min(end, cells)]);
  }
};

template <class Real>
struct FindCells {
  static constexpr int kBytes = 3 * sizeof(Real) + 2 * sizeof(int);
  static constexpr int kCost = 8;

  CellGrid grid;
  const Real* positions;
  int* cells;
  int* atoms;

  SIM_INLINE void operator()(std::int64_t atom) const {
    cells[atom] = grid.cell_of(grid.spot_of(positions + 3 * atom));
    atoms[atom] = static_cast<int>(atom);
  }
};

template <class Real>
struct ListSpots {
  static constexpr int kBytes = 3 * sizeof(Real) + 4 * sizeof(int);
  static constexpr int kCost = 8;

  CellGrid grid;
  const Real* positions;
  const int* atom_at;
  std::array<std::uint32_t*, 3> spots;

  SIM_INLINE void operator()(std::int64_t rank) const {
    const Spot spot = grid.spot_of(positions + std::int64_t{3} * atom_at[rank]);
    spots[0][rank] = spot[0];
    spots[1][rank] = spot[1];
    spots[2][rank] = spot[2];
  }
};

/// Each atom's count of those in its cell.
struct MeasureCrowds {
  static constexpr int kBytes = sizeof(int);

  const int* starts;

  SIM_INLINE Sums operator()(std::int64_t cell) const {
    const double atoms = starts[cell + 1] - starts[cell];
    return {atoms * atoms};
  }
};

/// Finds the pairs within a radius, on a device. Borrows the back end.
template <class Backend>
class Cells {
 public:
  /// A SIMD loop may read so many spots past the last.
  static constexpr int kSpare = 8;

  Cells(Backend& backend, const Triple& box, double radius, int atoms)
      : backend_(backend),
        atoms_(atoms),
        grids_{{{box, radius, atoms, 0}, {box, radius, atoms, 1}, {box, radius, atoms, 2}}} {
    backend.for_each(3 * std::int64_t{atoms} + kSpare, Fill<std::uint32_t>{0, spots_.get()});
  }

  /// Sorts positions of shape (atoms, 3), which lie within the box. The order depends on nothing else.
  template <class Real>
  CellView sort(const Real* positions) {
    const std::array spots = {spots_.get(), spots_.get() + atoms_, spots_.get() + 2 * atoms_};
    const CellGrid& grid = sort_without_crowds(positions);
    backend_.for_each(atoms_, ListSpots<Real>{grid, positions, atom_at_.get(), spots});
    return {grid, starts_.get(), {spots[0], spots[1], spots[2]}};
  }

  /// The input's row at each rank.
  [[nodiscard]] const int* atom_at() const { return atom_at_.get(); }

 private:
  template <class Real>
  void sort_into(const CellGrid& grid, const Real* positions) {
    backend_.for_each(atoms_, FindCells<Real>{grid, positions, cell_at_.get(), atom_at_.get()});
    sort_by_key(backend_, atoms_, grid.count() - 1, cell_at_.get(), atom_at_.get());
    backend_.for_each(grid.count() + 1, edges::FindStarts{cell_at_.get(), atoms_, 1, starts_.get()});
  }

  // Returns the grid that they are left in.
  template <class Real>
  const CellGrid& sort_without_crowds(const Real* positions) {
    constexpr double kCrowd = 8;
    std::array<double, CellGrid::kWaysToFold> crowds{};
    for (int way = 0; const CellGrid& grid : grids_) {
      sort_into(grid, positions);
      if (!grid.is_folded()) return grid;
      crowds[way] = backend_.reduce(grid.count(), MeasureCrowds{starts_.get()}).first / atoms_;
      if (crowds[way++] < kCrowd) return grid;
    }
    const CellGrid& best = grids_[std::ranges::min_element(crowds) - crowds.begin()];
    sort_into(best, positions);
    return best;
  }

  Backend& backend_;
  int atoms_;
  std::array<CellGrid, CellGrid::kWaysToFold> grids_;
  BufferOf<Backend, int> cell_at_ = Backend::template allocate<int>(atoms_);
  BufferOf<Backend, int> atom_at_ = Backend::template allocate<int>(atoms_);
  BufferOf<Backend, int> starts_ = Backend::template allocate<int>(grids_[0].count() + 1);
  BufferOf<Backend, std::uint32_t> spots_ =
      Backend::template allocate<std::uint32_t>(3 * std::int64_t{atoms_} + kSpare);
};

}  // namespace sim::molecular
