#include <cufft.h>
#include <cufftXt.h>

#include "kernels/core/stopwatch.h"
#include "kernels/device/cuda_backend.cuh"
#include "tests/bench/bare_pair.h"

namespace sim::testing {
namespace {

void check(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw Error(Reason::kDeviceFault, "cuFFT failed with status " + std::to_string(status));
}

template <class Real>
class Pair {
 public:
  explicit Pair(const Grid& grid)
      : cells_(grid.cell_count()),
        values_(backend_.allocate<Real>(cells_)),
        modes_(backend_.allocate<Real>(cells_ / grid.cells[0] * (grid.cells[0] + 2))) {
    constexpr bool kSingle = std::is_same_v<Real, float>;
    std::vector<int> sides(grid.cells.rend() - grid.dimensions, grid.cells.rend());
    for (const auto& [plan, type] :
         {std::pair{&forward_, kSingle ? CUFFT_R2C : CUFFT_D2Z}, {&inverse_, kSingle ? CUFFT_C2R : CUFFT_Z2D}}) {
      check(cufftPlanMany(plan, grid.dimensions, sides.data(), nullptr, 1, 0, nullptr, 1, 0, type, 1));
      check(cufftSetStream(*plan, backend_.stream()));
    }
  }
  Pair(const Pair&) = delete;
  ~Pair() {
    cufftDestroy(forward_);
    cufftDestroy(inverse_);
  }

  // On zeros, which stay finite. If anything, they are faster than a field.
  double time(int pairs) {
    check_cuda(cudaMemsetAsync(values_.get(), 0, cells_ * sizeof(Real), backend_.stream()), "clear an array");
    queue(1);
    const std::function<void()> graph = backend_.record([&] { queue(pairs); });
    graph();
    backend_.synchronize();
    const Stopwatch stopwatch;
    graph();
    backend_.synchronize();
    return stopwatch.seconds();
  }

 private:
  void queue(int pairs) {
    for (int pair = 0; pair < pairs; ++pair) {
      check(cufftXtExec(forward_, values_.get(), modes_.get(), CUFFT_FORWARD));
      check(cufftXtExec(inverse_, modes_.get(), values_.get(), CUFFT_INVERSE));
    }
  }

  CudaBackend backend_;
  std::int64_t cells_;
  CudaBackend::Buffer<Real> values_;
  CudaBackend::Buffer<Real> modes_;
  cufftHandle forward_ = 0;
  cufftHandle inverse_ = 0;
};

}  // namespace

BarePair bare_cufft_pair(const Grid& grid, Precision precision) {
  return with_real(precision, [&]<class Real>(Real) -> BarePair {
    return [pair = std::make_shared<Pair<Real>>(grid)](int pairs) { return pair->time(pairs); };
  });
}

}  // namespace sim::testing
