// FFTW's measured plans differ from run to run, and its estimated ones are slow for real or strided data. So FFTW gets
// only what it estimates well, one contiguous complex line at a time, and the lines are gathered and shared out here.

#include <fftw3.h>
#include <omp.h>

#include <algorithm>
#include <mutex>
#include <type_traits>
#include <vector>

#include "kernels/device/cpu_backend.h"
#include "kernels/device/flush_denormals.h"
#include "kernels/fft/fft.h"

namespace sim::fft {
namespace {

constexpr std::int64_t kModesWorthThreads = 4096;
constexpr int kCacheLine = 64;

std::mutex planner_mutex;  // only executing a plan is thread-safe

template <class Real>
struct Fftw {
  using Value = fftw_complex;
  static constexpr auto kPlan = fftw_plan_dft_1d;
  static constexpr auto kExecute = fftw_execute_dft;
  static constexpr auto kDestroy = fftw_destroy_plan;
};
template <>
struct Fftw<float> {
  using Value = fftwf_complex;
  static constexpr auto kPlan = fftwf_plan_dft_1d;
  static constexpr auto kExecute = fftwf_execute_dft;
  static constexpr auto kDestroy = fftwf_destroy_plan;
};

// Transforms lines of one length, in buffers of which each thread has its own.
template <class Real>
class Lines {
 public:
  using Value = Complex<Real>;
  static constexpr int kPerCacheLine = kCacheLine / sizeof(Value);

  /// A task is `lines` lines, and there are `tasks` of them.
  Lines(CpuBackend& backend, int length, int lines, std::int64_t tasks)
      : length_(length),
        lines_(lines),
        tasks_(tasks),
        threads_(length * tasks * lines < kModesWorthThreads
                     ? 1
                     : static_cast<int>(std::min<std::int64_t>(tasks, omp_get_max_threads()))),
        memory_(backend.allocate<Value>(2 * pitch() * threads_ * lines)) {
    const std::scoped_lock lock(planner_mutex);
    for (const int sign : {FFTW_FORWARD, FFTW_BACKWARD}) {
      plans_.push_back(Fftw<Real>::kPlan(length, native(memory_.get()), native(memory_.get() + pitch()), sign,
                                         FFTW_ESTIMATE | FFTW_DESTROY_INPUT));
    }
  }
  Lines(const Lines&) = delete;
  Lines& operator=(const Lines&) = delete;
  ~Lines() {
    const std::scoped_lock lock(planner_mutex);
    for (const auto plan : plans_) Fftw<Real>::kDestroy(plan);
  }

  /// From one line to the next: an odd number of cache lines, so that they fall in different sets, with a value to
  /// spare.
  [[nodiscard]] std::int64_t pitch() const { return ((std::int64_t{length_} / kPerCacheLine + 1) | 1) * kPerCacheLine; }

  /// For each task, transforms the lines that `gather(task, lines)` writes and counts, and calls `scatter(task,
  /// lines)`.
  template <class Gather, class Scatter>
  void run(Direction direction, const Gather& gather, const Scatter& scatter) {
#pragma omp parallel num_threads(threads_)
    {
      const FlushDenormals flush;
      Value* const in = memory_.get() + 2 * pitch() * lines_ * omp_get_thread_num();
      Value* const out = in + pitch() * lines_;
#pragma omp for schedule(static) nowait
      for (std::int64_t task = 0; task < tasks_; ++task) {
        const std::int64_t gathered = gather(task, in);
        for (int line = 0; line < gathered; ++line) {
          Fftw<Real>::kExecute(plans_[static_cast<int>(direction)], native(in + line * pitch()),
                               native(out + line * pitch()));
        }
        scatter(task, out);
      }
    }
  }

 private:
  static auto* native(Value* values) { return reinterpret_cast<typename Fftw<Real>::Value*>(values); }

  int length_;
  int lines_;
  std::int64_t tasks_;
  int threads_;
  CpuBackend::Buffer<Value> memory_;
  std::vector<decltype(Fftw<Real>::kPlan(0, nullptr, nullptr, 0, 0))> plans_;  // by Direction
};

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

  Columns(CpuBackend& backend, const Extent& modes, int axis)
      : length_(modes.at(axis)),
        stride_(axis == 1 ? modes[0] : std::int64_t{modes[0]} * modes[1]),
        lines_(backend, length_, width(), count_of(modes) / length_ / stride_ * tasks_per_slab()) {}

  void run(Direction direction, Value* modes) {
    // Knowing the usual width lets the compiler unroll the copies.
    if (stride_ < kWidth) return run(direction, modes, width());
    run(direction, modes, std::integral_constant<int, kWidth>());
  }

 private:
  static constexpr int kWidth = 2 * Lines<Real>::kPerCacheLine;

  [[nodiscard]] int width() const { return static_cast<int>(std::min<std::int64_t>(kWidth, stride_)); }
  [[nodiscard]] std::int64_t tasks_per_slab() const { return divide_up<std::int64_t>(stride_, kWidth); }

  void run(Direction direction, Value* modes, auto width) {
    const auto each_value = [&](std::int64_t task, Value* lines, const auto& move) {
      const std::int64_t first = task % tasks_per_slab() * kWidth;
      const std::int64_t pitch = lines_.pitch();
      const std::int64_t stride = stride_;
      const auto copy = [&](auto count) {
        Value* row = modes + task / tasks_per_slab() * length_ * stride + first;
        for (Value* line = lines; line < lines + length_; ++line, row += stride) {
          // The next task's values, which no hardware prefetcher would guess.
          __builtin_prefetch(row + kWidth * 3 / 2 - 1, 0, 2);
          __builtin_prefetch(row + 2 * kWidth - 1, 0, 2);
          for (int j = 0; j < count; ++j) move(row[j], line[j * pitch]);
        }
      };
      first + width <= stride ? copy(width) : copy(stride - first);
      return std::min<std::int64_t>(width, stride - first);
    };
    lines_.run(
        direction,
        [&](std::int64_t task, Value* lines) {
          return each_value(task, lines, [](const Value& mode, Value& line) { line = mode; });
        },
        [&](std::int64_t task, Value* lines) {
          each_value(task, lines, [](Value& mode, const Value& line) { mode = line; });
        });
  }

  int length_;
  std::int64_t stride_;
  Lines<Real> lines_;
};

template <class Real>
class CpuFft final : public Fft<Real> {
 public:
  using Value = Complex<Real>;

  CpuFft(CpuBackend& backend, const Extent& cells)
      : length_(cells[0]),
        rows_(count_of(cells) / cells[0]),
        pairs_(backend, length_, 1, divide_up<std::int64_t>(rows_, 2)) {
    for (const int axis : {1, 2}) {
      if (cells.at(axis) > 1) columns_.at(axis) = std::make_unique<Columns<Real>>(backend, half_spectrum(cells), axis);
    }
  }

  void forward(Real* values, Value* modes) override {
    forward_rows(values, modes);
    for (const int axis : {1, 2}) along(axis, Direction::kForward, modes);
  }

  void inverse(Value* modes, Real* values) override {
    for (const int axis : {2, 1}) along(axis, Direction::kInverse, modes);
    inverse_rows(modes, values);
  }

  void forward_rows(Real* values, Value* modes) override {
    pairs_.run(
        Direction::kForward,
        [&](std::int64_t pair, Value* line) {
          join_values(row(values, 2 * pair), row(values, 2 * pair + 1), length_, line);
          return 1;
        },
        [&](std::int64_t pair, Value* line) {
          part_modes(line, length_, row(modes, 2 * pair), row(modes, 2 * pair + 1));
        });
  }

  void inverse_rows(Value* modes, Real* values) override {
    pairs_.run(
        Direction::kInverse,
        [&](std::int64_t pair, Value* line) {
          join_modes(row(modes, 2 * pair), row(modes, 2 * pair + 1), length_, line);
          return 1;
        },
        [&](std::int64_t pair, Value* line) {
          part_values(line, length_, row(values, 2 * pair), row(values, 2 * pair + 1));
        });
  }

  void along(int axis, Direction direction, Value* modes) override {
    if (columns_.at(axis)) columns_.at(axis)->run(direction, modes);
  }

 private:
  Real* row(Real* values, std::int64_t index) const { return values + std::min(index, rows_ - 1) * length_; }
  Value* row(Value* modes, std::int64_t index) const { return modes + std::min(index, rows_ - 1) * (length_ / 2 + 1); }

  int length_;
  std::int64_t rows_;
  Lines<Real> pairs_;
  std::array<std::unique_ptr<Columns<Real>>, 3> columns_;  // by axis
};

}  // namespace

template <class Real>
std::unique_ptr<Fft<Real>> make_fft(CpuBackend& backend, const Extent& cells) {
  return std::make_unique<CpuFft<Real>>(backend, cells);
}

template std::unique_ptr<Fft<float>> make_fft(CpuBackend&, const Extent&);
template std::unique_ptr<Fft<double>> make_fft(CpuBackend&, const Extent&);

}  // namespace sim::fft
