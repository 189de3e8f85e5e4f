// The CPU's hot loop. A thread sweeps up a block of the grid as a wavefront: each time level trails the one before by
// the stencil's reach, and only the last few rows of ink and weights are kept, in cache.
// Blocks overlap as the GPU's tiles do.

#include <omp.h>

#include <algorithm>
#include <array>

#include "kernels/advection/stencil.h"
#include "kernels/advection/stepper.h"
#include "kernels/device/flush_denormals.h"

namespace sim::advection {
namespace {

constexpr int kMostSteps = 8;
constexpr int kVector = 16;  // rows are computed in whole vectors, into padding, so that no loop has a scalar tail
constexpr int kRowCells = 384;
constexpr int kStripWidth = kRowCells - 2 * kReach * (kMostSteps - 1);
constexpr int kInkRows = 2 * kReach + 1;
constexpr int kWeightRows = kReach * kMostSteps;
constexpr std::int64_t kLeastCellsPerThread = 4096;

// The block's first computed column is at kVector, which aligns it.
template <class Real>
using Row = std::array<Real, kVector + kRowCells + 2 * kVector>;

template <class Real>
struct RowWeights {
  std::array<Row<Real>, kInkRows> x;
  std::array<Row<Real>, kInkRows> y;
};

}  // namespace

template <class Real>
struct alignas(64) CpuScratch {
  std::array<std::array<Row<Real>, kInkRows>, kMostSteps> ink;
  std::array<RowWeights<Real>, kWeightRows> weights;
  Row<Real> line;
  std::array<Directions, kWeightRows> flows;
};

namespace {

template <class Real>
SIM_INLINE void put_weights(Real courant, std::array<Row<Real>, kInkRows>& rows, std::ptrdiff_t x) {
  const Weights<Real> weights = cubic_weights(courant);
  SIM_UNROLL
  for (int i = 0; i < kInkRows; ++i) rows[i][x] = weights.at[i];
}

template <class Real>
SIM_INLINE Weights<Real> get_weights(const std::array<Row<Real>, kInkRows>& rows, std::ptrdiff_t x) {
  return {{rows[0][x], rows[1][x], rows[2][x], rows[3][x], rows[4][x]}};
}

template <class Real, class Footprint>
SIM_INLINE Real update_cell(Footprint footprint, const RowWeights<Real>& weights,
                            const std::array<const Real*, kInkRows>& ink, std::ptrdiff_t x) {
  return settle_zero(interpolate(footprint, get_weights(weights.x, x), get_weights(weights.y, x),
                                 [&](int i, int j) { return ink[j][x + i - kReach]; }));
}

// Whether any speed is positive, and whether any is negative.
template <class Real>
SIM_INLINE std::pair<bool, bool> signs(const Row<Real>& speed, int end) {
  int positive = 0;
  int negative = 0;
  for (int x = kVector; x < end; ++x) {
    positive |= static_cast<int>(speed[x] > 0);
    negative |= static_cast<int>(speed[x] < 0);
  }
  return {positive != 0, negative != 0};
}

// Rows are counted from the bottom of the block's margin.
template <class Real>
class Wavefront {
 public:
  Wavefront(const Pass<Real>& pass, const Region& block, CpuScratch<Real>& scratch)
      : pass_(pass), block_(block), scratch_(scratch), margin_(kReach * pass.steps) {}

  void sweep() {
    for (int front = 0; front < block_.height() + 2 * margin_; ++front) {
      load(pass_.ink, front, ink(0, front));
      if (front >= 2 * kReach) weigh(front - kReach);
      for (int level = 1; level <= pass_.steps && front >= 2 * kReach * level; ++level)
        update(level, front - kReach * level);
    }
  }

 private:
  // The columns of a Row that are valid after `level` steps.
  [[nodiscard]] static int begin(int level) { return kVector + kReach * (level - 1); }
  [[nodiscard]] int end(int level) const {
    return begin(pass_.steps) + block_.width() + kReach * (pass_.steps - level);
  }
  [[nodiscard]] int padded_end(int level) const { return divide_up(end(level), kVector) * kVector; }

  [[nodiscard]] Row<Real>& ink(int level, int row) const { return scratch_.ink[level][row % kInkRows]; }

  void load(const Real* field, int row, Row<Real>& out) const {
    const Real* source = field + std::int64_t{wrap(block_.y_begin - margin_ + row, block_.ny)} * block_.nx;
    for (int column = begin(0), x = wrap(block_.x_begin - margin_, block_.nx); column < end(0); x = 0) {
      const int count = std::min(end(0) - column, block_.nx - x);
      std::copy_n(source + x, count, &out[column]);
      column += count;
    }
  }

  std::pair<bool, bool> weigh_axis(const Real* velocity, int row, Real step_over_spacing,
                                   std::array<Row<Real>, kInkRows>& out) {
    Row<Real>& speed = scratch_.line;
    load(velocity, row, speed);
    const std::ptrdiff_t stop = padded_end(1);
#pragma omp simd
    for (std::ptrdiff_t x = kVector; x < stop; ++x) put_weights(speed[x] * step_over_spacing, out, x);
    return signs(speed, end(1));
  }

  void weigh(int row) {
    RowWeights<Real>& weights = scratch_.weights[row % kWeightRows];
    const auto [right, left] = weigh_axis(pass_.u, row, pass_.step_over_dx, weights.x);
    const auto [up, down] = weigh_axis(pass_.v, row, pass_.step_over_dy, weights.y);
    scratch_.flows[row % kWeightRows] = {right, left, up, down};
  }

  void update(int level, int row) {
    const bool last = level == pass_.steps;
    Real* out = last ? scratch_.line.data() : ink(level, row).data();
    std::array<const Real*, kInkRows> before{};
    for (int j = 0; j < kInkRows; ++j) before[j] = ink(level - 1, row - kReach + j).data();
    const RowWeights<Real>& weights = scratch_.weights[row % kWeightRows];
    const std::ptrdiff_t stop = padded_end(level);
    with_footprint(scratch_.flows[row % kWeightRows], [&](auto footprint) {
#pragma omp simd
      for (std::ptrdiff_t x = kVector; x < stop; ++x) out[x] = update_cell(footprint, weights, before, x);
    });
    if (!last) return;
    std::copy_n(out + begin(level), block_.width(),
                pass_.next + std::int64_t{block_.y_begin - margin_ + row} * block_.nx + block_.x_begin);
  }

  const Pass<Real>& pass_;
  Region block_;
  CpuScratch<Real>& scratch_;
  int margin_;
};

SIM_SIMD_CLONES void sweep(const Pass<float>& pass, const Region& block, CpuScratch<float>& scratch) {
  Wavefront(pass, block, scratch).sweep();
}

SIM_SIMD_CLONES void sweep(const Pass<double>& pass, const Region& block, CpuScratch<double>& scratch) {
  Wavefront(pass, block, scratch).sweep();
}

// The start of the `part`th of `parts` nearly equal runs of [begin, end).
int cut(int begin, int end, std::int64_t part, int parts) {
  return begin + static_cast<int>((end - begin) * part / parts);
}

}  // namespace

template <class Real>
Stepper<CpuBackend, Real>::Stepper(CpuBackend& /*backend*/, const Region& moving)
    : strips_(divide_up(moving.width(), kStripWidth)) {
  const std::int64_t cells = std::int64_t{moving.width()} * moving.height();
  threads_ = static_cast<int>(std::clamp<std::int64_t>(cells / kLeastCellsPerThread, 1, omp_get_max_threads()));
  // A block a thread on small grids. On large ones, many blocks of up to 256 rows even out the threads' speeds.
  const int bands_for_all_threads = divide_up(threads_, strips_);
  bands_ = std::min(moving.height(), bands_for_all_threads * divide_up(moving.height(), 256 * bands_for_all_threads));
  steps_per_pass_ = std::clamp(moving.height() / bands_ / 16, 2, kMostSteps);  // thin blocks would be mostly margin
  scratch_.resize(threads_);
}

template <class Real>
Stepper<CpuBackend, Real>::~Stepper() = default;

template <class Real>
void Stepper<CpuBackend, Real>::run(const Pass<Real>& pass) {
  const Region& moving = pass.moving;
#pragma omp parallel num_threads(threads_)
  {
    [[maybe_unused]] const FlushDenormals flush;
#pragma omp for schedule(dynamic) nowait
    for (std::int64_t index = 0; index < std::int64_t{strips_} * bands_; ++index) {
      const std::int64_t strip = index % strips_;
      const std::int64_t band = index / strips_;
      const Region block{moving.nx,
                         moving.ny,
                         cut(moving.x_begin, moving.x_end, strip, strips_),
                         cut(moving.x_begin, moving.x_end, strip + 1, strips_),
                         cut(moving.y_begin, moving.y_end, band, bands_),
                         cut(moving.y_begin, moving.y_end, band + 1, bands_)};
      sweep(pass, block, scratch_[omp_get_thread_num()]);
    }
  }
}

template class Stepper<CpuBackend, float>;
template class Stepper<CpuBackend, double>;

}  // namespace sim::advection
