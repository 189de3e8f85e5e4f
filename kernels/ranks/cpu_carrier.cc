#include <cstring>
#include <utility>

#include "kernels/device/cpu_backend.h"
#include "kernels/ranks/carrier.h"

namespace sim {
namespace {

constexpr std::int64_t kValuesWorthThreads = 1 << 15;

class CpuCarrier final : public Carrier {
 public:
  explicit CpuCarrier(Network& network) : network_(network) {}

  Memory allocate(std::int64_t bytes) override {
    return CpuBackend::allocate<std::byte>(std::max<std::int64_t>(bytes, 1));
  }
  void upload(std::span<const std::byte> from, std::byte* to) override { copy_bytes(from, {to, from.size()}); }
  void download(const std::byte* from, std::span<std::byte> to) override { copy_bytes({from, to.size()}, to); }

  Copies prepare(std::vector<Move> moves) override {
    return [moves = std::move(moves)](const Copying& copying) { copy_on_host(moves, copying); };
  }

  Copies prepare(std::vector<int> places) override {
    return [places = std::move(places)](const Copying& copying) {
      with_real(copying.precision, [&]<class Real>(Real) {
        auto* const values = static_cast<Real*>(copying.from);
        auto* packed = static_cast<Real*>(copying.to);
        for (const int place : places)
          copying.way == Way::kThere ? * packed++ = values[place] : values[place] = *packed++;
      });
    };
  }

  std::unique_ptr<Route> open_route() override { return network_.open_route(); }

 private:
  Network& network_;
};

}  // namespace

void copy_on_host(std::span<const Move> moves, const Copying& copying) {
  const std::int64_t width = value_bytes(copying.precision);
  for (const Move& move : moves) {
#pragma omp parallel for collapse(2) if (count_of(move.sides) > kValuesWorthThreads)
    for (int z = 0; z < move.sides[2]; ++z) {
      for (int y = 0; y < move.sides[1]; ++y) {
        std::byte* from = static_cast<std::byte*>(copying.from) + move.from.row_at(copying.array, y, z) * width;
        std::byte* to = static_cast<std::byte*>(copying.to) + move.to.row_at(copying.array, y, z) * width;
        if (copying.way == Way::kBack) std::swap(from, to);
        std::memcpy(to, from, move.sides[0] * width);
      }
    }
  }
}

std::unique_ptr<Carrier> make_cpu_carrier(Network& network) { return std::make_unique<CpuCarrier>(network); }

}  // namespace sim
