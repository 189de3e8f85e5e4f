#pragma once

#include <span>
#include <vector>

#include "kernels/fft/fft.h"

namespace sim::testing {

template <class Real>
struct AxisByAxis {
  std::vector<std::vector<fft::Complex<Real>>> after_stage;
  std::vector<Real> back;
};

/// Transforms along x and y, then along z, and then back in the same way.
template <class Backend, class Real>
AxisByAxis<Real> transform_axis_by_axis(const Extent& cells, const std::vector<Real>& given) {
  Backend backend;
  const auto planes = fft::make_fft<Real>(backend, cells, fft::Axes::kXAndY);
  const auto lines = fft::make_fft<Real>(backend, cells, fft::Axes::kZ);
  const std::int64_t count = count_of(fft::half_spectrum(cells));
  const auto values = backend.template allocate<Real>(std::ssize(given));
  const auto modes = backend.template allocate<fft::Complex<Real>>(count);
  backend.upload(std::span(given), values.get());

  AxisByAxis<Real> result;
  planes->forward(values.get(), modes.get());
  backend.download(modes.get(), std::span(result.after_stage.emplace_back(count)));
  lines->along_z(fft::Direction::kForward, modes.get());
  backend.download(modes.get(), std::span(result.after_stage.emplace_back(count)));
  lines->along_z(fft::Direction::kInverse, modes.get());
  planes->inverse(modes.get(), values.get());
  result.back.resize(given.size());
  backend.download(values.get(), std::span(result.back));
  return result;
}

extern template AxisByAxis<float> transform_axis_by_axis<CudaBackend>(const Extent&, const std::vector<float>&);
extern template AxisByAxis<double> transform_axis_by_axis<CudaBackend>(const Extent&, const std::vector<double>&);

}  // namespace sim::testing
