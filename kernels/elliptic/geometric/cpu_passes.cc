// A worker keeps the planes of its pipeline in the cache. A tile has whole rows, and each row is kept as its even cells
// and its odd cells, so that a half-sweep is a plain loop over one colour.

#include <algorithm>

#include "kernels/device/cpu_backend.h"
#include "kernels/device/workers.h"
#include "kernels/elliptic/geometric/passes.h"

namespace sim::elliptic::geometric {
namespace {

constexpr int kVector = 16;             // floats
constexpr int kRing = kHalfSweeps + 3;  // planes
constexpr int kCellsAPlane = 16384;     // of a tile, halo included, so that the rings fit in a second-level cache
constexpr int kLeastPlanes = 16;

constexpr int round_up(int count, int multiple) { return divide_up(count, multiple) * multiple; }

struct Range {
  int first;
  int end;

  [[nodiscard]] Range widened(int by) const { return {first - by, end + by}; }
  [[nodiscard]] bool contains(int index) const { return index >= first && index < end; }
};

// The cells of a row by parity of x, each with room before and after.
using Halves = std::array<float*, 2>;

template <int kAxes>
class Pipeline {
 public:
  Pipeline(const Pass& pass, Range rows, Range planes, std::vector<float>& scratch)
      : pass_(pass),
        level_(pass.level),
        count_(level_.cells[0]),
        padded_(round_up(divide_up(count_, 2), kVector)),
        stride_(padded_ + kVector),
        rows_(rows),
        planes_(planes),
        held_rows_(kAxes == 3 ? rows.widened(pass.halo()) : rows) {
    const std::size_t halves = 2 * (kSpareRows + std::size_t{2} * kRing * (held_rows_.end - held_rows_.first));
    scratch.resize(std::max(scratch.size(), (halves + 2) * stride_ + kVector));
    memory_ = scratch.data() + kVector + (-reinterpret_cast<std::uintptr_t>(scratch.data()) / sizeof(float)) % kVector;
  }

  SIM_SIMD_CLONES void run() const {
    const int lag = pass_.way == Way::kDown ? kHalfSweeps + 1 : kHalfSweeps;
    const bool from_zero = pass_.u_in == nullptr;
    const int reach = from_zero ? lag - 1 : lag;
    for (int plane = planes_.first - reach; plane < planes_.end + lag; ++plane) {
      for_rows(plane, reach, [&](int row) { load(row, plane); });
      for (int sweep = from_zero ? 2 : 1; sweep <= kHalfSweeps; ++sweep)
        for_rows(plane - sweep, lag - sweep, [&](int row) { relax(row, plane - sweep, sweep - 1); });
      for_rows(plane - kHalfSweeps, 0, [&](int row) { store(row, plane - kHalfSweeps); });
      if (pass_.way == Way::kDown) for_rows(plane - lag, 0, [&](int row) { restrict_residual(row, plane - lag); });
    }
  }

 private:
  static constexpr int kSpareRows = 2;

  // The rows of a plane that lie within `reach` of the tile.
  template <class Body>
  void for_rows(int plane, int reach, const Body& body) const {
    if (!planes_.widened(reach).contains(plane)) return;
    const Range rows = kAxes == 3 ? rows_.widened(reach) : rows_;
    for (int row = rows.first; row < rows.end; ++row) body(row);
  }

  [[nodiscard]] Halves slot(std::ptrdiff_t index) const {
    return {memory_ + 2 * index * stride_, memory_ + (2 * index + 1) * stride_};
  }
  [[nodiscard]] Halves held(int ring, int row, int plane) const {
    const std::ptrdiff_t place = ring * kRing + (plane + 2 * kRing) % kRing;
    return slot(kSpareRows + place * (held_rows_.end - held_rows_.first) + row - held_rows_.first);
  }
  [[nodiscard]] Halves u(int row, int plane) const { return held(0, row, plane); }
  [[nodiscard]] Halves f(int row, int plane) const { return held(1, row, plane); }
  [[nodiscard]] bool exists(int row, int plane) const {
    return level_.links[1][row].cell >= 0 && level_.links[2][plane].cell >= 0;
  }

  void split(const float* from, const Halves& to) const {
    float* even = to[0];
    float* odd = to[1];
    const std::ptrdiff_t pairs = count_ / 2;
#pragma omp simd
    for (std::ptrdiff_t i = 0; i < pairs; ++i) {
      even[i] = from[2 * i];
      odd[i] = from[2 * i + 1];
    }
    if (count_ % 2 != 0) even[pairs] = from[count_ - 1];
  }

  void join(const Halves& from, float* to) const {
    const float* even = from[0];
    const float* odd = from[1];
    const std::ptrdiff_t pairs = count_ / 2;
#pragma omp simd
    for (std::ptrdiff_t i = 0; i < pairs; ++i) {
      to[2 * i] = even[i];
      to[2 * i + 1] = odd[i];
    }
    if (count_ % 2 != 0) to[count_ - 1] = even[pairs];
  }

  void set_ghosts(const Halves& row) const {
    const bool periodic = level_.links[0][-1].cell >= 0;
    row[1][-1] = periodic ? row[(count_ - 1) % 2][(count_ - 1) / 2] : 0;
    row[count_ % 2][count_ / 2] = periodic ? row[0][0] : 0;
  }

  // Sets out[i] = value(i, link) for the cells of one parity. All but the first and the last two have the same link,
  // so whole vectors are computed with that one, running over into the padding, and those three are put right.
  template <class Value>
  void compute(int parity, float* out, const Value& value) const {
    const int last = (count_ + 1 - parity) / 2 - 1;
    if (last < 0) return;
    const std::array<int, 3> special = {0, std::max(last - 1, 0), last};
    std::array<float, 3> values{};
    for (int k = 0; k < 3; ++k) values[k] = value(special[k], level_.links[0][2 * special[k] + parity]);
    const Link usual = level_.links[0][2 + parity];
    const int padded = padded_;
#pragma omp simd simdlen(kVector)
    for (int i = 0; i < padded; ++i) out[i] = value(i, usual);
    for (int k = 0; k < 3; ++k) out[special[k]] = values[k];
  }

  void load(int row, int plane) const {
    const Halves values = u(row, plane);
    const bool real = exists(row, plane);
    if (!real || pass_.u_in == nullptr) {
      for (float* half : values) std::fill_n(half, padded_, 0.0F);
    }
    if (!real) return;
    const std::int64_t start = index_in(level_.cells, 0, level_.links[1][row].cell, level_.links[2][plane].cell);
    split(pass_.f + start, f(row, plane));
    if (pass_.u_in == nullptr) {
      relax_from_zero(row, plane);
    } else {
      split(pass_.u_in + start, values);
    }
    if (pass_.way == Way::kUp) add_correction(level_.links[1][row], level_.links[2][plane], values);
    set_ghosts(values);
  }

  // interpolate() is linear in the taps, so it is a line to interpolate along x, plus a line to take as it is.
  void add_correction(const Link row, const Link plane, const Halves& values) const {
    const Extent coarse = level_.coarse_cells();
    const float* parents = pass_.coarse + index_in(coarse, 0, row.parent, plane.parent);
    const float* other_row = pass_.coarse + index_in(coarse, 0, row.other, plane.parent);
    const float* other_plane = pass_.coarse + index_in(coarse, 0, row.parent, plane.other);
    float* sloped = slot(0)[0];
    float* flat = slot(1)[0];
    const int count = coarse[0];
#pragma omp simd
    for (int i = 0; i < count; ++i) {
      const float across = plane.parent_weight * parents[i] + plane.other_weight * other_plane[i];
      sloped[i] = kAxes == 2 ? across : parents[i];
      if (kAxes == 3) flat[i] = across + (row.parent_weight - 2) * parents[i] + row.other_weight * other_row[i];
    }
    sloped[-1] = sloped[count - 1];
    sloped[count] = sloped[0];
    for (int parity = 0; parity < 2; ++parity) {
      float* out = values[parity];
      const auto add = [&](auto stride, int offset) {
        compute(parity, out, [=, other = 2 * parity - 1](int i, const Link& x) {
          const int parent = stride * i + offset;
          return out[i] + x.parent_weight * sloped[parent] + x.other_weight * sloped[parent + other] +
                 (kAxes == 3 ? flat[parent] : 0);
        });
      };
      level_.shift[0] == 1 ? add(std::integral_constant<int, 1>(), 0) : add(std::integral_constant<int, 2>(), parity);
    }
  }

  // Returns a function of i and its link.
  [[nodiscard]] auto residuals(int row, int plane, int parity) const {
    const int step = kAxes == 3 ? 1 : 0;
    return [own = u(row, plane)[parity], left = u(row, plane)[1 - parity] + parity - 1,
            row_before = u(row - step, plane)[parity], row_after = u(row + step, plane)[parity],
            plane_before = u(row, plane - 1)[parity], plane_after = u(row, plane + 1)[parity],
            source = f(row, plane)[parity], along_rows = level_.links[1][row], along_planes = level_.links[2][plane],
            absorption = level_.absorption](int i, const Link& x) {
      return residual<kAxes>(
          x, along_rows, along_planes, absorption, source[i],
          {own[i], left[i], left[i + 1], row_before[i], row_after[i], plane_before[i], plane_after[i]});
    };
  }

  // Returns a function of the link along x.
  [[nodiscard]] auto gains(int row, int plane) const {
    return [along_rows = level_.links[1][row], along_planes = level_.links[2][plane], over = level_.over_relaxation,
            least = level_.absorption + kLeastDiagonal](const Link& x) {
      return over / diagonal<kAxes>(x, along_rows, along_planes, least);
    };
  }

  void relax_from_zero(int row, int plane) const {
    const int parity = (row + plane) & 1;
    compute(parity, u(row, plane)[parity],
            [gain = gains(row, plane), source = f(row, plane)[parity]](int i, const Link& x) {
              return gain(x) * source[i];
            });
  }

  void relax(int row, int plane, int colour) const {
    if (!exists(row, plane)) return;
    const int parity = (colour + row + plane) & 1;
    float* own = u(row, plane)[parity];
    compute(parity, own,
            [own, gain = gains(row, plane), residual = residuals(row, plane, parity)](int i, const Link& x) {
              return own[i] + gain(x) * residual(i, x);
            });
    set_ghosts(u(row, plane));
  }

  void store(int row, int plane) const {
    const std::int64_t start = index_in(level_.cells, 0, row, plane);
    if (pass_.correction.x == nullptr) return join(u(row, plane), pass_.u_out + start);
    float* joined = slot(1)[0];
    join(u(row, plane), joined);
    double* x = pass_.correction.x + start;
    const double factor = pass_.correction.factor;
#pragma omp simd
    for (int i = 0; i < count_; ++i) x[i] += factor * joined[i];
  }

  void restrict_residual(int row, int plane) const {
    const Link& along_rows = level_.links[1][row];
    const Link& along_planes = level_.links[2][plane];
    const Halves weighted = slot(0);
    for (int parity = 0; parity < 2; ++parity) {
      compute(parity, weighted[parity],
              [share = along_rows.share * along_planes.share, residual = residuals(row, plane, parity)](
                  int i, const Link& x) { return share * x.share * residual(i, x); });
    }
    if (count_ % 2 != 0) weighted[1][count_ / 2] = 0;

    const Extent coarse = level_.coarse_cells();
    float* out = pass_.coarse + index_in(coarse, 0, along_rows.parent, along_planes.parent);
    if (((row & level_.shift[1]) | (plane & level_.shift[2])) == 0) std::fill_n(out, coarse[0], 0.0F);
    if (level_.shift[0] == 1) {
      for (int i = 0; i < coarse[0]; ++i) out[i] += weighted[0][i] + weighted[1][i];
    } else {
      float* joined = slot(1)[0];
      join(weighted, joined);
      for (int i = 0; i < coarse[0]; ++i) out[i] += joined[i];
    }
  }

  const Pass& pass_;
  const Level& level_;
  int count_;
  int padded_;
  std::ptrdiff_t stride_;
  Range rows_;
  Range planes_;
  Range held_rows_;
  float* memory_;
};

}  // namespace

template <int kAxes>
Passes<CpuBackend, kAxes>::Passes(CpuBackend& backend, const Extent& /*cells*/)
    : backend_(backend), scratch_(omp_get_max_threads()) {}

template <int kAxes>
void Passes<CpuBackend, kAxes>::run(const Pass& pass) {
  backend_.count_launch();
  const Extent& cells = pass.level.cells;
  const int tiles = divide_up(cells[1], std::max(kCellsAPlane / cells[0] - 2 * pass.halo(), 16));
  const int rows = round_up(divide_up(cells[1], tiles), 2);
  const int pairs = divide_up(cells[2], 2);
  // A task is two planes of a tile, so a worker's run of them is a few deep pieces.
  const std::int64_t tasks = std::int64_t{divide_up(cells[1], rows)} * pairs;
  const Workers workers(tasks, std::min(count_of(cells) / 4, tasks * 2 / kLeastPlanes * Workers::kValuesPerWorker));
  workers.run([&](int worker, std::int64_t first, std::int64_t end) {
    while (first < end) {
      const auto row = static_cast<int>(first / pairs) * rows;
      const auto pair = static_cast<int>(first % pairs);
      const auto depth = static_cast<int>(std::min<std::int64_t>(pairs - pair, end - first));
      Pipeline<kAxes>(pass, {row, std::min(row + rows, cells[1])}, {2 * pair, std::min(2 * (pair + depth), cells[2])},
                      scratch_[worker])
          .run();
      first += depth;
    }
  });
}

template class Passes<CpuBackend, 2>;
template class Passes<CpuBackend, 3>;

}  // namespace sim::elliptic::geometric
