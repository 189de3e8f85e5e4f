#pragma once

#include <span>
#include <vector>

#include "kernels/fft/fft.h"

namespace sim::testing {

template <class Real>
struct AxisByAxis {
  std::vector<std::vector<fft::Complex<Real>>> after_axis;
  std::vector<Real> back;
};

/// Transforms along x, y and z in turn, and then back in the same way.
template <class Backend, class Real>
AxisByAxis<Real> transform_axis_by_axis(const Extent& cells, const std::vector<Real>& given) {
  Backend backend;
  const auto transform = fft::make_fft<Real>(backend, cells);
  const std::int64_t count = count_of(fft::half_spectrum(cells));
  const auto values = backend.template allocate<Real>(std::ssize(given));
  const auto modes = backend.template allocate<fft::Complex<Real>>(count);
  backend.upload(std::span(given), values.get());

  AxisByAxis<Real> result;
  for (const int axis : {0, 1, 2}) {
    axis == 0 ? transform->forward_rows(values.get(), modes.get())
              : transform->along(axis, fft::Direction::kForward, modes.get());
    backend.download(modes.get(), std::span(result.after_axis.emplace_back(count)));
  }
  for (const int axis : {2, 1}) transform->along(axis, fft::Direction::kInverse, modes.get());
  transform->inverse_rows(modes.get(), values.get());
  result.back.resize(given.size());
  backend.download(values.get(), std::span(result.back));
  return result;
}

extern template AxisByAxis<float> transform_axis_by_axis<CudaBackend>(const Extent&, const std::vector<float>&);
extern template AxisByAxis<double> transform_axis_by_axis<CudaBackend>(const Extent&, const std::vector<double>&);

}  // namespace sim::testing
