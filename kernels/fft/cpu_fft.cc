// FFTW's measured plans differ from run to run, and its estimated ones are slow for real or strided data. So FFTW gets
// only what it estimates well, one contiguous complex line at a time, and the lines are gathered and shared out here.

#include <algorithm>
#include <optional>
#include <type_traits>

#include "kernels/device/workers.h"
#include "kernels/fft/fftw_lines.h"

namespace sim::fft {
namespace {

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

// The lines of a half spectrum along y or z. A task takes neighbours that fill two cache lines.
template <class Real>
class Columns {
 public:
  using Value = Complex<Real>;

  Columns(CpuBackend& backend, const Extent& cells, int axis)
      : length_(cells.at(axis)),
        stride_(std::int64_t{half_spectrum(cells)[0]} * (axis == 1 ? 1 : cells[1])),
        tasks_per_slab_(divide_up<std::int64_t>(stride_, kWidth)),
        workers_(tasks_per_slab_ * (axis == 1 ? cells[2] : 1), count_of(cells)),
        lines_(backend, length_, width_of(0), workers_.count()) {}

  [[nodiscard]] std::int64_t tasks_per_slab() const { return tasks_per_slab_; }

  void run(Direction direction, Value* modes) const {
    workers_.run([&](int worker, std::int64_t first, std::int64_t end) { run(direction, modes, worker, first, end); });
  }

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

 private:
  static constexpr int kWidth = 2 * FftwLines<Real>::kPerCacheLine;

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

// The rows of a box. A task is a pair of them, within one slab of y and x if the box has several.
template <class Real>
class Rows {
 public:
  using Value = Complex<Real>;

  Rows(CpuBackend& backend, const Extent& cells)
      : length_(cells[0]),
        slab_rows_(cells[1] > 1 ? cells[1] : cells[2]),
        workers_(count_of(cells) / length_ / slab_rows_ * tasks_per_slab(), count_of(cells)),
        lines_(backend, length_, 1, workers_.count()) {}

  [[nodiscard]] std::int64_t tasks_per_slab() const { return divide_up(slab_rows_, 2); }

  void run(Direction direction, Real* values, Value* modes) const {
    workers_.run(
        [&](int worker, std::int64_t first, std::int64_t end) { run(direction, values, modes, worker, first, end); });
  }

  void run(Direction direction, Real* values, Value* modes, int worker, std::int64_t first, std::int64_t end) const {
    const int half = length_ / 2 + 1;
    for (std::int64_t task = first; task < end; ++task) {
      const std::int64_t y = 2 * (task % tasks_per_slab());
      const std::int64_t p = task / tasks_per_slab() * slab_rows_ + y;
      const std::int64_t q = y + 1 < slab_rows_ ? p + 1 : p;
      if (direction == Direction::kForward) {
        join_values(values + p * length_, values + q * length_, length_, lines_.input(worker));
        part_modes(lines_.transform(worker, direction, 1), length_, modes + p * half, modes + q * half);
      } else {
        join_modes(modes + p * half, modes + q * half, length_, lines_.input(worker));
        part_values(lines_.transform(worker, direction, 1), length_, values + p * length_, values + q * length_);
      }
    }
  }

 private:
  int length_;
  int slab_rows_;
  Workers workers_;
  FftwLines<Real> lines_;
};

template <class Real>
class CpuFft final : public Fft<Real> {
 public:
  using Value = Complex<Real>;

  CpuFft(CpuBackend& backend, const Extent& cells) : rows_(backend, cells) {
    for (const int axis : {1, 2}) {
      if (cells.at(axis) > 1) columns_.at(axis).emplace(backend, cells, axis);
    }
    if (cells[1] > 1 && cells[2] >= kSlabsPerThread * omp_get_max_threads()) slabs_.emplace(cells[2], count_of(cells));
  }

  void forward(Real* values, Value* modes) override {
    along_x_and_y(Direction::kForward, values, modes);
    along(2, Direction::kForward, modes);
  }

  void inverse(Value* modes, Real* values) override {
    along(2, Direction::kInverse, modes);
    along_x_and_y(Direction::kInverse, values, modes);
  }

  void forward_rows(Real* values, Value* modes) override { rows_.run(Direction::kForward, values, modes); }
  void inverse_rows(Value* modes, Real* values) override { rows_.run(Direction::kInverse, values, modes); }

  void along(int axis, Direction direction, Value* modes) override {
    if (const auto& columns = columns_.at(axis)) columns->run(direction, modes);
  }

 private:
  static constexpr int kSlabsPerThread = 4;

  // Where there are slabs enough to share out, each goes through both axes while it is in the cache.
  void along_x_and_y(Direction direction, Real* values, Value* modes) {
    const auto in_order = [&](const auto& along_x, const auto& along_y) {
      direction == Direction::kForward ? (along_x(), along_y()) : (along_y(), along_x());
    };
    if (!slabs_ || !columns_[1])
      return in_order([&] { rows_.run(direction, values, modes); }, [&] { along(1, direction, modes); });
    const Columns<Real>& columns = *columns_[1];
    slabs_->run([&](int worker, std::int64_t first, std::int64_t end) {
      for (std::int64_t z = first; z < end; ++z) {
        in_order(
            [&] {
              rows_.run(direction, values, modes, worker, z * rows_.tasks_per_slab(), (z + 1) * rows_.tasks_per_slab());
            },
            [&] {
              columns.run(direction, modes, worker, z * columns.tasks_per_slab(), (z + 1) * columns.tasks_per_slab());
            });
      }
    });
  }

  Rows<Real> rows_;
  std::array<std::optional<Columns<Real>>, 3> columns_;  // by axis
  std::optional<Workers> slabs_;
};

}  // namespace

template <class Real>
std::unique_ptr<Fft<Real>> make_fft(CpuBackend& backend, const Extent& cells) {
  return std::make_unique<CpuFft<Real>>(backend, cells);
}

template std::unique_ptr<Fft<float>> make_fft(CpuBackend&, const Extent&);
template std::unique_ptr<Fft<double>> make_fft(CpuBackend&, const Extent&);

}  // namespace sim::fft
