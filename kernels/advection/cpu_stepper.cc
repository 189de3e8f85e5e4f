// The CPU's hot loop. A thread sweeps up a block of the grid as a wavefront: each time level trails the one before by
// the stencil's reach, and only the last few rows of ink and weights are kept, in cache.
// Blocks overlap as the GPU's tiles do.

#include <omp.h>

#include <algorithm>
#include <array>

#include "kernels/advection/stencil.h"
#include "kernels/advection/stepper.h"
#include "kernels/device/cpu_backend.h"
#include "kernels/device/flush_denormals.h"

namespace sim::advection {
namespace {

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
using AxisWeights = std::array<std::array<Real, kVector>, kInkRows>;

// Kept vector by vector, so that a row's weights are one stream from the cache.
template <class Real>
struct VectorWeights {
  AxisWeights<Real> x;
  AxisWeights<Real> y;
};

template <class Real>
struct alignas(64) RowWeights {
  std::array<VectorWeights<Real>, kRowCells / kVector> weights;
  std::array<Directions, kRowCells / kVector> flows;
};

}  // namespace

template <class Real>
struct alignas(64) CpuScratch {
  std::array<std::array<Row<Real>, kInkRows>, kMostSteps> ink;
  std::array<RowWeights<Real>, kWeightRows> rows;
  Row<Real> u;
  Row<Real> v;
  Row<Real> result;
};

namespace {

template <class Real>
SIM_INLINE void put_weights(Real courant, AxisWeights<Real>& axis, int lane) {
  const Weights<Real> weights = cubic_weights(courant);
  SIM_UNROLL
  for (int i = 0; i < kInkRows; ++i) axis[i][lane] = weights.at[i];
}

template <class Real>
SIM_INLINE Weights<Real> get_weights(const AxisWeights<Real>& axis, int lane) {
  return {{axis[0][lane], axis[1][lane], axis[2][lane], axis[3][lane], axis[4][lane]}};
}

template <class Real>
SIM_INLINE Directions weigh_vector(const Pass<Real>& pass, const Real* u, const Real* v, VectorWeights<Real>& out) {
  const Real step_over_dx = pass.step_over_dx;
  const Real step_over_dy = pass.step_over_dy;
  std::array<int, kVector> lane_signs;  // a bit a direction, which takes one reduction instead of four
#pragma omp simd
  for (int lane = 0; lane < kVector; ++lane) {
    put_weights(u[lane] * step_over_dx, out.x, lane);
    put_weights(v[lane] * step_over_dy, out.y, lane);
    lane_signs[lane] = (u[lane] > 0 ? 1 : 0) | (u[lane] < 0 ? 2 : 0) | (v[lane] > 0 ? 4 : 0) | (v[lane] < 0 ? 8 : 0);
  }
  int signs = 0;
  for (const int each : lane_signs) signs |= each;
  return {(signs & 1) != 0, (signs & 2) != 0, (signs & 4) != 0, (signs & 8) != 0};
}

template <class Real, class Footprint>
SIM_INLINE Real update_cell(Footprint footprint, const VectorWeights<Real>& weights,
                            const std::array<const Real*, kInkRows>& ink, int lane) {
  return settle_zero(interpolate(footprint, get_weights(weights.x, lane), get_weights(weights.y, lane),
                                 [&](int i, int j) { return (ink[j] + i - kReach)[lane]; }));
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
  [[nodiscard]] int vectors(int level) const { return divide_up(end(level) - kVector, kVector); }

  [[nodiscard]] Row<Real>& ink(int level, int row) const { return scratch_.ink[level][row % kInkRows]; }

  void load(const Real* field, int row, Row<Real>& out) const {
    const Real* source = field + std::int64_t{wrapped(block_.y_begin - margin_ + row, block_.ny)} * block_.nx;
    for (int column = begin(0), x = wrapped(block_.x_begin - margin_, block_.nx); column < end(0); x = 0) {
      const int count = std::min(end(0) - column, block_.nx - x);
      std::copy_n(source + x, count, &out[column]);
      column += count;
    }
  }

  void weigh(int row) {
    load(pass_.u, row, scratch_.u);
    load(pass_.v, row, scratch_.v);
    RowWeights<Real>& out = scratch_.rows[row % kWeightRows];
    for (int vector = 0; vector < vectors(1); ++vector) {
      const int column = kVector * (vector + 1);
      out.flows[vector] = weigh_vector(pass_, &scratch_.u[column], &scratch_.v[column], out.weights[vector]);
    }
  }

  void update(int level, int row) {
    const bool last = level == pass_.steps;
    Real* const out = last ? scratch_.result.data() : ink(level, row).data();
    std::array<const Real*, kInkRows> before{};
    for (int j = 0; j < kInkRows; ++j) before[j] = ink(level - 1, row - kReach + j).data();
    const RowWeights<Real>& weighed = scratch_.rows[row % kWeightRows];
    Real* to = out;
    for (int vector = 0, count = vectors(level); vector < count; ++vector) {
      to += kVector;
      for (const Real*& from : before) from += kVector;
      with_footprint(weighed.flows[vector], [&](auto footprint) {
#pragma omp simd
        for (int lane = 0; lane < kVector; ++lane)
          to[lane] = update_cell(footprint, weighed.weights[vector], before, lane);
      });
    }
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
Stepper<CpuBackend, Real>::Stepper(CpuBackend& backend, const Region& moving, Surroundings surroundings)
    : backend_(backend), strips_(divide_up(moving.width(), kStripWidth)) {
  const std::int64_t cells = std::int64_t{moving.width()} * moving.height();
  threads_ = static_cast<int>(std::clamp<std::int64_t>(cells / kLeastCellsPerThread, 1, omp_get_max_threads()));
  // A block a thread on small grids. On large ones, many blocks of up to 256 rows even out the threads' speeds.
  const int bands_for_all_threads = divide_up(threads_, strips_);
  bands_ = std::min(moving.height(), bands_for_all_threads * divide_up(moving.height(), 256 * bands_for_all_threads));
  steps_per_pass_ = std::clamp(moving.height() / bands_ / 16, 2, kMostSteps);  // thin blocks would be mostly margin
  if (surroundings == Surroundings::kMoving) {
    steps_per_pass_ = kMostSteps;      // as each pass costs an exchange
    threads_ = omp_get_max_threads();  // libgomp restarts its threads for a team of another size
  }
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
  backend_.count_launch();
}

template class Stepper<CpuBackend, float>;
template class Stepper<CpuBackend, double>;

}  // namespace sim::advection
