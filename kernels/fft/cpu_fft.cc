#include "kernels/fft/cpu_passes.h"

namespace sim::fft {
namespace {

template <class Real>
class CpuFft final : public Fft<Real> {
 public:
  using Value = Complex<Real>;

  CpuFft(CpuBackend& backend, const Extent& cells, Axes axes) : passes_(backend, cells, axes) {}

  void forward(Real* values, Value* modes) override { passes_.between({}, {&modes, 1}, to_modes(values, modes)); }
  void inverse(Value* modes, Real* values) override { passes_.between({&modes, 1}, {}, to_values(modes, values)); }
  void along_z(Direction direction, Value* modes) override { passes_.along(2, direction, modes); }

 private:
  auto to_modes(const Real* values, Value* modes) const {
    return [=, this](const RowPair& pair) { passes_.forward_pair(pair, values + pair.first_cell, modes); };
  }
  auto to_values(const Value* modes, Real* values) const {
    return [=, this](const RowPair& pair) { passes_.inverse_pair(pair, modes, values + pair.first_cell); };
  }

  CpuPasses<Real> passes_;
};

}  // namespace

template <class Real>
std::unique_ptr<Fft<Real>> make_fft(CpuBackend& backend, const Extent& cells, Axes axes) {
  return std::make_unique<CpuFft<Real>>(backend, cells, axes);
}

template std::unique_ptr<Fft<float>> make_fft(CpuBackend&, const Extent&, Axes);
template std::unique_ptr<Fft<double>> make_fft(CpuBackend&, const Extent&, Axes);

}  // namespace sim::fft
