#pragma once

#include <fftw3.h>

#include <cstdint>
#include <mutex>
#include <vector>

#include "kernels/device/cpu_backend.h"
#include "kernels/fft/fft.h"

namespace sim::fft {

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

inline std::mutex fftw_planner_mutex;  // only executing a plan is thread-safe

/// Contiguous complex lines of one length, so many for each worker, and FFTW's plans for them.
template <class Real>
class FftwLines {
 public:
  using Value = Complex<Real>;
  static constexpr int kPerCacheLine = 64 / sizeof(Value);

  FftwLines(CpuBackend& backend, int length, int lines, int workers)
      : pitch_(((std::int64_t{length} / kPerCacheLine + 1) | 1) * kPerCacheLine),
        lines_(lines),
        memory_(backend.allocate<Value>(2 * pitch_ * lines * workers)) {
    const std::scoped_lock lock(fftw_planner_mutex);
    for (const int sign : {FFTW_FORWARD, FFTW_BACKWARD}) {
      plans_.push_back(Fftw<Real>::kPlan(length, native(input(0)), native(input(0) + pitch_), sign,
                                         FFTW_ESTIMATE | FFTW_DESTROY_INPUT));
    }
  }
  FftwLines(const FftwLines&) = delete;
  FftwLines& operator=(const FftwLines&) = delete;
  ~FftwLines() {
    const std::scoped_lock lock(fftw_planner_mutex);
    for (const auto plan : plans_) Fftw<Real>::kDestroy(plan);
  }

  /// From one line to the next: an odd number of cache lines, so that they fall in different sets. It leaves a value to
  /// spare.
  [[nodiscard]] std::int64_t pitch() const { return pitch_; }
  [[nodiscard]] Value* input(int worker) const { return memory_.get() + 2 * pitch_ * lines_ * worker; }

  /// Transforms the first `count` lines of the worker's input, and returns the results.
  [[nodiscard]] Value* transform(int worker, Direction direction, int count) const {
    Value* const in = input(worker);
    Value* const out = in + pitch_ * lines_;
    for (std::int64_t start = 0; start < count * pitch_; start += pitch_) {
      Fftw<Real>::kExecute(plans_[static_cast<int>(direction)], native(in + start), native(out + start));
    }
    return out;
  }

 private:
  static auto* native(Value* values) { return reinterpret_cast<typename Fftw<Real>::Value*>(values); }

  std::int64_t pitch_;
  int lines_;
  CpuBackend::Buffer<Value> memory_;
  std::vector<decltype(Fftw<Real>::kPlan(0, nullptr, nullptr, 0, 0))> plans_;  // by Direction
};

}  // namespace sim::fft
