// A worker copies a tile and its halo into its cache, a plane a layer, where a neighbour is just another address.

#include <algorithm>
#include <memory>

#include "kernels/device/workers.h"
#include "kernels/formula/random.h"
#include "kernels/pointwise/cpu_kernel.h"
#include "kernels/stencil/launch.h"

namespace sim::stencil {
namespace {

using pointwise::Term;

constexpr std::int64_t kTileBytes = 384 << 10;
constexpr int kLongestRow = 512;
constexpr int kShortestSide = 8;
constexpr int kSlimmestBox = 16;  // its length over its width, past which it is mostly halo
// Runs are whole SIMD registers, as the scalar versions of functions such as exp round otherwise.
constexpr std::int64_t kLanes = 16;

// A region of a grid, cut into boxes that are as equal as can be.
struct CpuTiles {
  CpuTiles(const Grid& grid, const Extent& region, int reach, std::int64_t bytes_a_cell) {
    for (int axis = 0; axis < grid.dimensions; ++axis) halo.at(axis) = grid.cells.at(axis) > 1 || axis == 0 ? reach : 0;
    cut(region, 0, divide_up(region[0], grid.cell_count() > grid.cells[0] ? kLongestRow : 8 * kLongestRow));
    for (const int axis : {1, 2}) cut(region, axis, 1);
    while (count_of(padded) * bytes_a_cell > kTileBytes || count_of(counts) < omp_get_max_threads()) {
      int axis = sides[2] >= sides[1] ? 2 : 1;
      if (sides.at(axis) <= kShortestSide || (halo[2] > 0 && sides[0] > kSlimmestBox * sides.at(axis))) axis = 0;
      if (sides.at(axis) <= (axis == 0 ? 4 : 1) * kShortestSide) break;
      cut(region, axis, 2 * counts.at(axis));
    }
  }

  void cut(const Extent& region, int axis, int parts) {
    sides.at(axis) = divide_up(region.at(axis), parts);
    counts.at(axis) = divide_up(region.at(axis), sides.at(axis));
    padded.at(axis) = sides.at(axis) + 2 * halo.at(axis);
  }

  Extent halo{};
  Extent sides{};
  Extent counts{};
  Extent padded{};
};

template <class Real>
class CpuLaunch {
 public:
  CpuLaunch(CpuBackend& backend, const Plan& plan, Pass pass, const Cuboid& region)
      : plan_(plan),
        region_(region),
        pass_(std::move(pass)),
        planes_(take_out_random_numbers()),
        tiles_(grid(), region.sides, pass_.reach(), planes_ * std::int64_t{sizeof(Real)}),
        workers_(count_of(tiles_.counts), region.count()),
        memory_(plane_size() * planes_ * workers_.count()),
        taps_(Tap{first_draw_ + static_cast<int>(draws_.size())}.id()) {
    for (int index = 0; const auto& entry : pass_.layers) bind(entry.first, index++);
    for (int draw = 0; draw < std::ssize(draws_); ++draw) bind(first_draw_ + draw, planes_ - 1 - draw);
    for (const pointwise::Kernel& stage : pass_.stages) {
      const pointwise::Bindings<Real> bindings{.arrays = taps_, .tables = {}, .dials = dials_.data()};
      stages_.emplace_back(backend, stage, bindings, workers_.count());
    }
  }

  void run(const Arrays<Real>& arrays, const Clock& clock) {
    dials_ = clock.dials();
    for (pointwise::CpuKernel<Real>& stage : stages_) stage.read_dials();
    workers_.run([&](int worker, std::int64_t first, std::int64_t end) {
      for (std::int64_t index = first; index < end; ++index) run_tile(tile_at(worker, index), arrays);
    });
  }

 private:
  struct Tile {
    int worker;
    Extent first;
    Extent sides;
  };

  [[nodiscard]] const Grid& grid() const { return grid_; }
  [[nodiscard]] std::int64_t plane_size() const { return count_of(tiles_.padded) + kLanes; }

  // They become layers too, as a tile's cells are not a run of the grid's. Returns the number of all layers.
  int take_out_random_numbers() {
    for (pointwise::Kernel& stage : pass_.stages) {
      for (Term& term : stage.terms) {
        if (!term.random()) continue;
        const auto id = static_cast<std::uint32_t>(Tap{first_draw_ + static_cast<int>(draws_.size())}.id());
        draws_.push_back(std::exchange(term, {.kind = Term::Kind::kArray, .id = id, .by_cell = true}));
      }
    }
    return static_cast<int>(pass_.layers.size() + draws_.size());
  }

  void bind(int layer, int plane) {
    for (int side = Tap::kOwn; side < 6; ++side) {
      const Tap tap{layer, side};
      const auto along = [&](int axis) { return tiles_.halo.at(axis) > 0 ? tap.offset(axis) : 0; };
      const Extent& halo = tiles_.halo;
      taps_[tap.id()] = &memory_[plane * plane_size() +
                                 index_in(tiles_.padded, halo[0] + along(0), halo[1] + along(1), halo[2] + along(2))];
    }
  }

  // Of a cell of the tile or its halo, from a tap.
  [[nodiscard]] std::int64_t offset_of(const Tile& tile, int x, int y, int z) const {
    return plane_size() * planes_ * tile.worker + index_in(tiles_.padded, x, y, z);
  }

  [[nodiscard]] Tile tile_at(int worker, std::int64_t index) const {
    Tile tile{worker, {}, {}};
    for (int axis = 0; axis < 3; index /= tiles_.counts.at(axis++)) {
      tile.first.at(axis) =
          region_.first.at(axis) + static_cast<int>(index % tiles_.counts.at(axis)) * tiles_.sides.at(axis);
      tile.sides.at(axis) = std::min(tiles_.sides.at(axis), region_.end(axis) - tile.first.at(axis));
    }
    return tile;
  }

  [[nodiscard]] int image(const Tile& tile, int axis, int position) const {
    return image_of(tile.first[axis] + position, grid().cells[axis], grid().periodic[axis]);
  }

  // Calls `fill(y, z, row)` with the grid's y and z, and where the layer has the tile's x = 0.
  template <class Fill>
  void fill_rows(const Tile& tile, int layer, const Fill& fill) const {
    const Extent& halo = tiles_.halo;
    for (int z = -halo[2]; z < tile.sides[2] + halo[2]; ++z) {
      for (int y = -halo[1]; y < tile.sides[1] + halo[1]; ++y)
        fill(image(tile, 1, y), image(tile, 2, z), taps_[Tap{layer}.id()] + offset_of(tile, 0, y, z));
    }
  }

  template <class ValueAt>
  void fill_cells(const Tile& tile, int layer, const ValueAt& value_at) const {
    fill_rows(tile, layer, [&](int y, int z, Real* row) {
      for (int x = 0; x < tile.sides[0]; ++x) row[x] = value_at(tile.first[0] + x, y, z);
      fill_ends(tile, row, [&](int x) { return value_at(x, y, z); });
    });
  }

  template <class ValueAt>
  void fill_ends(const Tile& tile, Real* row, const ValueAt& value_at) const {
    for (int out = 1; out <= tiles_.halo[0]; ++out) {
      for (const int x : {-out, tile.sides[0] - 1 + out}) row[x] = value_at(image(tile, 0, x));
    }
  }

  void load(const Tile& tile, int layer, const Real* values, const Extent& extent) const {
    fill_rows(tile, layer, [&](int y, int z, Real* row) {
      const Real* from = values + index_in(extent, 0, extent[1] > 1 ? y : 0, extent[2] > 1 ? z : 0);
      extent[0] > 1 ? std::copy_n(from + tile.first[0], tile.sides[0], row) : std::fill_n(row, tile.sides[0], *from);
      fill_ends(tile, row, [&](int x) { return from[extent[0] > 1 ? x : 0]; });
    });
  }

  void mark_wall(const Tile& tile, int layer, int side) const {
    const int axis = side / 2;
    const int wall = side % 2 * (grid().cells.at(axis) - 1);
    fill_cells(tile, layer, [=](int x, int y, int z) { return static_cast<Real>(Extent{x, y, z}[axis] == wall); });
  }

  void draw(const Tile& tile, int layer, const Term& term) const {
    const formula::RandomStream stream{plan_.seed(), term.id, static_cast<std::uint32_t>(dials_[0])};
    const Window window = plan_.domain().window();
    fill_cells(tile, layer, [&](int x, int y, int z) {
      const std::int64_t cell =
          index_in(window.period, window.in_grid(0, x), window.in_grid(1, y), window.in_grid(2, z));
      return static_cast<Real>(term.kind == Term::Kind::kNormal ? stream.normal(cell) : stream.uniform(cell));
    });
  }

  // A plane of z at a time. What lies between the ends of its rows is computed too, and never used.
  void compute(const Tile& tile, pointwise::CpuKernel<Real>& stage, int reach) const {
    const auto out = [&](int axis) { return std::min(reach, tiles_.halo.at(axis)); };
    for (int z = -out(2); z < tile.sides[2] + out(2); ++z) {
      const std::int64_t first = offset_of(tile, -out(0), -out(1), z);
      const std::int64_t end = offset_of(tile, tile.sides[0] + out(0), tile.sides[1] + out(1) - 1, z);
      stage.run(tile.worker, first, divide_up(end - first, kLanes) * kLanes);
    }
  }

  void store(const Tile& tile, int layer, Real* values) const {
    for (int z = 0; z < tile.sides[2]; ++z) {
      for (int y = 0; y < tile.sides[1]; ++y) {
        std::copy_n(taps_[Tap{layer}.id()] + offset_of(tile, 0, y, z), tile.sides[0],
                    values + index_in(grid().cells, tile.first[0], tile.first[1] + y, tile.first[2] + z));
      }
    }
  }

  void run_tile(const Tile& tile, const Arrays<Real>& arrays) {
    for (const auto& [id, layer] : pass_.layers) {
      if (layer.kind == Layer::Kind::kStored)
        load(tile, id, arrays.of(layer), plan_.stored()[layer.index].domain.held().sides);
      if (layer.kind == Layer::Kind::kWall) mark_wall(tile, id, layer.index);
    }
    for (int id = first_draw_; const Term& term : draws_) draw(tile, id++, term);
    for (int reach = pass_.reach(); pointwise::CpuKernel<Real> & stage : stages_) compute(tile, stage, --reach);
    for (const auto& [id, layer] : pass_.layers) {
      if (layer.kind == Layer::Kind::kResult) store(tile, id, arrays.of(layer));
    }
  }

  const Plan& plan_;
  Grid grid_ = plan_.domain().grid();
  Cuboid region_;
  Pass pass_;
  int first_draw_ = pass_.layers.rbegin()->first + 1;
  std::vector<Term> draws_;
  int planes_;
  CpuTiles tiles_;
  Workers workers_;
  std::vector<Real> memory_;
  std::vector<Real*> taps_;  // by id, for the first worker
  std::array<double, 3> dials_{};
  std::vector<pointwise::CpuKernel<Real>> stages_;
};

}  // namespace

template <class Real>
Launch<Real> prepare_pass(CpuBackend& backend, const Plan& plan, const Pass& pass, const Cuboid& region) {
  return [launch = std::make_shared<CpuLaunch<Real>>(backend, plan, pass, region)](
             const Arrays<Real>& arrays, const Clock& clock) { launch->run(arrays, clock); };
}

template Launch<float> prepare_pass(CpuBackend&, const Plan&, const Pass&, const Cuboid&);
template Launch<double> prepare_pass(CpuBackend&, const Plan&, const Pass&, const Cuboid&);

}  // namespace sim::stencil
