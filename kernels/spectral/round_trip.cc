#include "kernels/spectral/round_trip.h"

#include <algorithm>
#include <memory>

#include "kernels/fft/cpu_passes.h"
#include "kernels/pointwise/cpu_kernel.h"

namespace sim::spectral {
namespace {

// Shorter rows would not repay interpreting, and fewer could not be shared out.
constexpr int kShortestRow = 64;
constexpr int kFewestRows = 32;

template <class Each>
std::vector<Each> take_leading(std::span<const Action>& actions) {
  std::vector<Each> taken;
  for (; !actions.empty() && std::holds_alternative<Each>(actions.front()); actions = actions.subspan(1)) {
    taken.push_back(std::get<Each>(actions.front()));
  }
  return taken;
}

template <class Real>
class CpuRoundTrip {
 public:
  CpuRoundTrip(CpuBackend& backend, const RoundTrip& trip, Plan& plan, const pointwise::Bindings<Real>& bindings)
      : row_length_(bindings.extent[0]),
        bytes_(static_cast<double>(trip.action_count() - 1) * sizeof(Real) *
               static_cast<double>(count_of(bindings.extent))),
        passes_(backend, bindings.extent),
        kernel_(backend, plan.kernel_of(trip.assign), bindings, passes_.workers()) {
    const auto list = [&](const auto& transforms, Side& side) {
      for (const auto& transform : transforms) {
        side.values.push_back(transform.values.id());
        side.modes.push_back(reinterpret_cast<fft::Complex<Real>*>(bindings.arrays[transform.modes.id()]));
      }
    };
    list(trip.inverses, from_);
    list(trip.forwards, to_);
    // A forward transform may overwrite its input, so nothing will miss values that only pass through.
    for (const int array : from_.values) {
      if (std::ranges::count(to_.values, array) > 0) kernel_.keep_in_cache(backend, array, 2 * row_length_);
    }
  }

  void run() {
    const Timer timer("inverse + cells + forward", bytes_);
    kernel_.read_dials();
    passes_.between(from_.modes, to_.modes, [&](const fft::RowPair& pair) {
      const auto cells = [&](int array) { return kernel_.find(pair.worker, array, pair.first_cell); };
      for (std::size_t i = 0; i < from_.modes.size(); ++i)
        passes_.inverse_pair(pair, from_.modes[i], cells(from_.values[i]));
      kernel_.run(pair.worker, pair.first_cell, pair.rows * row_length_);
      for (std::size_t i = 0; i < to_.modes.size(); ++i) passes_.forward_pair(pair, cells(to_.values[i]), to_.modes[i]);
    });
  }

 private:
  struct Side {
    std::vector<int> values;
    std::vector<fft::Complex<Real>*> modes;
  };

  std::int64_t row_length_;
  double bytes_;
  fft::CpuPasses<Real> passes_;
  pointwise::CpuKernel<Real> kernel_;
  Side from_;
  Side to_;
};

}  // namespace

std::optional<RoundTrip> RoundTrip::at_start_of(std::span<const Action> actions) {
  std::vector<Inverse> inverses = take_leading<Inverse>(actions);
  const std::vector<Assign> assigns = take_leading<Assign>(actions);
  if (inverses.empty() || assigns.size() != 1 || assigns.front().space != Space::kCells) return std::nullopt;
  RoundTrip trip{std::move(inverses), assigns.front(), take_leading<Forward>(actions)};
  return trip.forwards.empty() ? std::nullopt : std::optional(trip);
}

template <class Real>
std::function<void()> fuse(CpuBackend& backend, const RoundTrip& trip, Plan& plan,
                           const pointwise::Bindings<Real>& bindings) {
  const Extent& cells = bindings.extent;
  if (!plan.modes().is_half_spectrum() || cells[0] < kShortestRow || count_of(cells) / cells[0] < kFewestRows)
    return {};
  return [fused = std::make_shared<CpuRoundTrip<Real>>(backend, trip, plan, bindings)] { fused->run(); };
}

template std::function<void()> fuse(CpuBackend&, const RoundTrip&, Plan&, const pointwise::Bindings<float>&);
template std::function<void()> fuse(CpuBackend&, const RoundTrip&, Plan&, const pointwise::Bindings<double>&);

}  // namespace sim::spectral
