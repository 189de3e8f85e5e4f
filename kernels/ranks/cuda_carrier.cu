#include <algorithm>

#include "kernels/device/cuda_backend.cuh"
#include "kernels/device/tabulate.h"
#include "kernels/ranks/carrier.h"
#include "kernels/ranks/gpu_routes.h"

namespace sim {
namespace {

constexpr int kCopyThreads = 256;
constexpr std::int64_t kMostCopyBlocks = 2048;

template <class Real, class Index>
__device__ void copy_one(const Move& move, const Copying& copying) {
  const Index nx = move.sides[0];
  const Index ny = move.sides[1];
  const auto count = static_cast<Index>(count_of(move.sides));
  for (Index i = blockIdx.y * kCopyThreads + threadIdx.x; i < count; i += gridDim.y * kCopyThreads) {
    const Index row = i / nx;
    Real& from = static_cast<Real*>(copying.from)[move.from.row_at(copying.array, row % ny, row / ny) + i % nx];
    Real& to = static_cast<Real*>(copying.to)[move.to.row_at(copying.array, row % ny, row / ny) + i % nx];
    copying.way == Way::kThere ? to = from : from = to;
  }
}

template <class Real>
__global__ __launch_bounds__(kCopyThreads) void copy_kernel(const Move* moves, Copying copying) {
  const Move move = moves[blockIdx.x];
  // Division is several times as fast in 32 bits.
  count_of(move.sides) <= INT32_MAX ? copy_one<Real, unsigned>(move, copying)
                                    : copy_one<Real, std::int64_t>(move, copying);
}

template <class Real>
struct CopyListed {
  const int* places;
  Copying copying;

  __device__ void operator()(std::int64_t index) const {
    Real& from = static_cast<Real*>(copying.from)[places[index]];
    Real& to = static_cast<Real*>(copying.to)[index];
    copying.way == Way::kThere ? to = from : from = to;
  }
};

class GpuCarrier final : public Carrier {
 public:
  GpuCarrier(Network& network, GpuLink link)
      : routes_(link == GpuLink::kNccl ? nccl_routes(network) : staged_routes(network)) {}

  Memory allocate(std::int64_t bytes) override {
    return backend_.allocate<std::byte>(std::max<std::int64_t>(bytes, 1));
  }
  void upload(std::span<const std::byte> from, std::byte* to) override { backend_.upload(from, to); }
  void download(const std::byte* from, std::span<std::byte> to) override { backend_.download(from, to); }

  Copies prepare(std::vector<Move> moves) override {
    if (moves.empty()) return [](const Copying& /*copying*/) {};
    std::int64_t largest = 1;
    for (const Move& move : moves) largest = std::max(largest, count_of(move.sides));
    const dim3 blocks(moves.size(), std::min(divide_up<std::int64_t>(largest, kCopyThreads), kMostCopyBlocks));
    return [this, blocks, table = std::shared_ptr<Move[]>(to_device(backend_, moves))](const Copying& copying) {
      const auto kernel = copying.precision == Precision::kFloat32 ? copy_kernel<float> : copy_kernel<double>;
      kernel<<<blocks, kCopyThreads, 0, backend_.stream()>>>(table.get(), copying);
      backend_.count_launch();
    };
  }

  Copies prepare(std::vector<int> places) override {
    if (places.empty()) return [](const Copying& /*copying*/) {};
    return [this, count = std::ssize(places),
            table = std::shared_ptr<int[]>(to_device(backend_, places))](const Copying& copying) {
      copying.precision == Precision::kFloat32 ? backend_.for_each(count, CopyListed<float>{table.get(), copying})
                                               : backend_.for_each(count, CopyListed<double>{table.get(), copying});
    };
  }

  std::unique_ptr<Route> open_route() override { return routes_(); }

 private:
  CudaBackend backend_;
  RouteOpener routes_;
};

}  // namespace

std::unique_ptr<Carrier> make_gpu_carrier(Network& network, GpuLink link) {
  return std::make_unique<GpuCarrier>(network, link);
}

}  // namespace sim
