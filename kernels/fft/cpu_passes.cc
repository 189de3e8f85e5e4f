#include "kernels/fft/cpu_passes.h"

#include <algorithm>
#include <type_traits>

#include "kernels/fft/fftw_lines.h"

namespace sim::fft {
namespace {

constexpr int kSlabsPerThread = 4;  // that it takes to share them out evenly

// Two real rows p and q are transformed at once, as p + iq. The last of an odd number is paired with itself.

template <class Real>
SIM_SIMD_CLONES void join_values(const Real* p, const Real* q, int length, Complex<Real>* line) {
#pragma omp simd
  for (int x = 0; x < length; ++x) {
    line[x].re = p[x];
    line[x].im = q[x];
  }
}

template <class Real>
SIM_SIMD_CLONES void part_values(const Complex<Real>* line, int length, Real* p, Real* q) {
#pragma omp simd
  for (int x = 0; x < length; ++x) {
    p[x] = line[x].re;
    q[x] = line[x].im;
  }
}

template <class Real>
SIM_SIMD_CLONES void part_modes(Complex<Real>* line, int length, Complex<Real>* p, Complex<Real>* q) {
  constexpr Real kHalf = 0.5;
  line[length] = line[0];
#pragma omp simd
  for (int k = 0; k < length / 2 + 1; ++k) {
    const Real re = line[k].re;
    const Real im = line[k].im;
    const Real mirror_re = line[length - k].re;
    const Real mirror_im = line[length - k].im;
    p[k].re = kHalf * (re + mirror_re);
    p[k].im = kHalf * (im - mirror_im);
    q[k].re = kHalf * (im + mirror_im);
    q[k].im = kHalf * (mirror_re - re);
  }
}

template <class Real>
SIM_SIMD_CLONES void join_modes(const Complex<Real>* p, const Complex<Real>* q, int length, Complex<Real>* line) {
  const int paired = (length + 1) / 2;
#pragma omp simd
  for (int k = 1; k < paired; ++k) {
    line[k].re = p[k].re - q[k].im;
    line[k].im = p[k].im + q[k].re;
  }
#pragma omp simd
  for (int k = length / 2 + 1; k < length; ++k) {
    line[k].re = p[length - k].re + q[length - k].im;
    line[k].im = q[length - k].re - p[length - k].im;
  }
  line[0] = {p[0].re, q[0].re};
  if (length % 2 == 0) line[paired] = {p[paired].re, q[paired].re};
}

}  // namespace

// The lines of a half spectrum along y or z. A task takes neighbours that fill two cache lines.
template <class Real>
class CpuPasses<Real>::Columns {
 public:
  Columns(CpuBackend& backend, const Extent& cells, int axis)
      : length_(cells.at(axis)),
        stride_(std::int64_t{half_spectrum(cells)[0]} * (axis == 1 ? 1 : cells[1])),
        tasks_per_slab_(divide_up<std::int64_t>(stride_, kWidth)),
        workers_(tasks_per_slab_ * (axis == 1 ? cells[2] : 1), count_of(cells)),
        lines_(backend, length_, width_of(0), workers_.count()) {}

  void run(Direction direction, Value* modes) const {
    workers_.run([&](int worker, std::int64_t first, std::int64_t end) { run(direction, modes, worker, first, end); });
  }

  void run_slab(Direction direction, Value* modes, int worker, std::int64_t z) const {
    run(direction, modes, worker, z * tasks_per_slab_, (z + 1) * tasks_per_slab_);
  }

 private:
  static constexpr int kWidth = 2 * FftwLines<Real>::kPerCacheLine;

  void run(Direction direction, Value* modes, int worker, std::int64_t first, std::int64_t end) const {
    for (std::int64_t task = first; task < end; ++task) {
      Value* const corner = modes + task / tasks_per_slab_ * length_ * stride_ + task % tasks_per_slab_ * kWidth;
      const auto transform = [&](auto width) {
        gather(corner, width, lines_.input(worker), /*prefetch=*/task + 1 < end);
        scatter(lines_.transform(worker, direction, width), width, corner);
      };
      // Knowing the usual width lets the compiler unroll the copies.
      width_of(task) == kWidth ? transform(std::integral_constant<int, kWidth>()) : transform(width_of(task));
    }
  }

  [[nodiscard]] int width_of(std::int64_t task) const {
    return static_cast<int>(std::min<std::int64_t>(kWidth, stride_ - task % tasks_per_slab_ * kWidth));
  }

  void gather(const Value* row, auto width, Value* lines, bool prefetch) const {
    const std::int64_t pitch = lines_.pitch();
    for (Value* const end = lines + length_; lines < end; ++lines, row += stride_) {
      if (prefetch) {  // the next task's values, which no hardware prefetcher would guess
        __builtin_prefetch(row + kWidth * 3 / 2 - 1, 0, 2);
        __builtin_prefetch(row + 2 * kWidth - 1, 0, 2);
      }
      for (int j = 0; j < width; ++j) lines[j * pitch] = row[j];
    }
  }

  void scatter(const Value* lines, auto width, Value* row) const {
    const std::int64_t pitch = lines_.pitch();
    for (const Value* const end = lines + length_; lines < end; ++lines, row += stride_) {
      for (int j = 0; j < width; ++j) row[j] = lines[j * pitch];
    }
  }

  int length_;
  std::int64_t stride_;
  std::int64_t tasks_per_slab_;
  Workers workers_;
  FftwLines<Real> lines_;
};

template <class Real>
CpuPasses<Real>::CpuPasses(CpuBackend& backend, const Extent& cells, Axes axes)
    : length_(cells[0]),
      slab_rows_(cells[1] > 1 ? cells[1] : cells[2]),
      pair_workers_(count_of(cells) / length_ / slab_rows_ * pairs_per_slab(), count_of(cells)) {
  if (cells[2] > 1 && axes != Axes::kXAndY) columns_[2] = std::make_unique<Columns>(backend, cells, 2);
  if (axes == Axes::kZ) return;
  rows_ = std::make_unique<FftwLines<Real>>(backend, length_, 1, pair_workers_.count());
  if (cells[1] > 1) columns_[1] = std::make_unique<Columns>(backend, cells, 1);
  if (cells[1] > 1 && cells[2] >= kSlabsPerThread * omp_get_max_threads())
    slab_workers_.emplace(cells[2], count_of(cells));
}

template <class Real>
CpuPasses<Real>::~CpuPasses() = default;

template <class Real>
void CpuPasses<Real>::forward_pair(const RowPair& pair, const Real* values, Value* modes) const {
  const std::int64_t half = length_ / 2 + 1;
  join_values(values, values + (pair.rows - 1) * length_, length_, rows_->input(pair.worker));
  part_modes(rows_->transform(pair.worker, Direction::kForward, 1), length_, modes + pair.first_row * half,
             modes + (pair.first_row + pair.rows - 1) * half);
}

template <class Real>
void CpuPasses<Real>::inverse_pair(const RowPair& pair, const Value* modes, Real* values) const {
  const std::int64_t half = length_ / 2 + 1;
  join_modes(modes + pair.first_row * half, modes + (pair.first_row + pair.rows - 1) * half, length_,
             rows_->input(pair.worker));
  part_values(rows_->transform(pair.worker, Direction::kInverse, 1), length_, values,
              values + (pair.rows - 1) * length_);
}

template <class Real>
void CpuPasses<Real>::along(int axis, Direction direction, Value* modes) const {
  if (columns_.at(axis)) columns_.at(axis)->run(direction, modes);
}

template <class Real>
void CpuPasses<Real>::for_each_pair(const Visit& visit) const {
  pair_workers_.run([&](int worker, std::int64_t first, std::int64_t end) { visit_pairs(worker, first, end, visit); });
}

template <class Real>
void CpuPasses<Real>::between(std::span<Value* const> from, std::span<Value* const> to, const Visit& visit) const {
  for (Value* modes : from) along(2, Direction::kInverse, modes);
  if (slab_workers_) {
    slab_workers_->run([&](int worker, std::int64_t first, std::int64_t end) {
      for (std::int64_t z = first; z < end; ++z) {
        for (Value* modes : from) columns_[1]->run_slab(Direction::kInverse, modes, worker, z);
        visit_pairs(worker, z * pairs_per_slab(), (z + 1) * pairs_per_slab(), visit);
        for (Value* modes : to) columns_[1]->run_slab(Direction::kForward, modes, worker, z);
      }
    });
  } else {
    for (Value* modes : from) along(1, Direction::kInverse, modes);
    for_each_pair(visit);
    for (Value* modes : to) along(1, Direction::kForward, modes);
  }
  for (Value* modes : to) along(2, Direction::kForward, modes);
}

template <class Real>
void CpuPasses<Real>::visit_pairs(int worker, std::int64_t first, std::int64_t end, const Visit& visit) const {
  for (std::int64_t pair = first; pair < end; ++pair) {
    const std::int64_t y = 2 * (pair % pairs_per_slab());
    const std::int64_t row = pair / pairs_per_slab() * slab_rows_ + y;
    visit({worker, row, std::min<std::int64_t>(2, slab_rows_ - y), row * length_});
  }
}

template class CpuPasses<float>;
template class CpuPasses<double>;

}  // namespace sim::fft
