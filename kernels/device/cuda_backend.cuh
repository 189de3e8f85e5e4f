#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <utility>

#include "kernels/device/cuda_graph.h"
#include "kernels/device/cuda_loops.cuh"
#include "kernels/device/cuda_memory.h"
#include "kernels/device/cuda_staging.h"
#include "kernels/device/fill_and_copy.h"
#include "kernels/device/instruments.h"
#include "kernels/device/traffic.h"
#include "kernels/field/cuboid.h"

namespace sim {

struct FreeOnGpu {
  std::size_t bytes = 0;
  void operator()(void* memory) const { free_on_gpu(memory, bytes); }
};

/// The calling thread's stream on the current GPU. See CpuBackend for what each operation promises; all throw as
/// check_cuda does.
class CudaBackend {
 public:
  template <class T>
  using Buffer = std::unique_ptr<T[], FreeOnGpu>;

  CudaBackend() {
    open_gpu_pool();
    check_cuda(cudaMemsetAsync(arrivals_.get(), 0, sizeof(unsigned), stream()), "clear a counter");
  }

  [[nodiscard]] static cudaStream_t stream() { return cudaStreamPerThread; }

  template <class T>
  [[nodiscard]] static Buffer<T> allocate(std::int64_t count) {
    const Timer timer("allocate");
    return Buffer<T>(static_cast<T*>(allocate_on_gpu(count * sizeof(T))), FreeOnGpu{count * sizeof(T)});
  }

  template <class T>
  void upload(std::span<const T> from, T* to) {
    upload(std::ssize(from), to, [from](std::int64_t offset, std::span<std::byte> part) {
      std::memcpy(part.data(), &std::as_bytes(from)[offset], part.size());
    });
  }

  template <class Real>
  void upload(ArraySource& from, Real* to) {
    upload(from.info().count(), to, [&from](std::int64_t offset, std::span<std::byte> part) {
      read_values(from, offset / std::int64_t{sizeof(Real)},
                  std::span(reinterpret_cast<Real*>(part.data()), part.size() / sizeof(Real)));
    });
  }

  /// A copy on the GPU, for the work that is queued before the next call.
  template <class T>
  [[nodiscard]] const T* lend(std::span<const T> values) {
    if (lent_.get_deleter().bytes < values.size_bytes()) lent_ = allocate<std::byte>(values.size_bytes());
    upload(std::as_bytes(values), lent_.get());
    return reinterpret_cast<const T*>(lent_.get());
  }

  template <class T>
  void download(const T* from, std::span<T> to) {
    const Timer timer("download", static_cast<double>(to.size_bytes()));
    traffic_ += {.transfers = 1};
    staging_->download(reinterpret_cast<const std::byte*>(from), std::as_writable_bytes(to));
  }

  template <class Body>
  void for_each(std::int64_t count, const Body& body) {
    const Timer timer(body, count);
    launch_loop(count, body);
  }

  template <class Body>
  void for_each(const std::array<int, 3>& sides, const Body& body) {
    const std::int64_t count = count_of(sides);
    const Timer timer(body, count);
    if (count <= INT32_MAX) {  // where division is several times as fast
      launch_loop(count, detail::AtPosition<std::int32_t, Body>{sides[0], sides[1], body});
    } else {
      launch_loop(count, detail::AtPosition<std::int64_t, Body>{sides[0], sides[1], body});
    }
  }

  template <class Body>
  void for_each_team(int count, TeamShape shape, const Body& body) {
    const Timer timer(body, count);
    detail::team_kernel<<<count, shape.threads, shape.scratch_bytes, stream()>>>(body);
    count_launch();
  }

  template <class Term, class Then>
  void reduce(std::int64_t count, const Term& term, const Then& then) {
    const Timer timer(term, count);
    detail::reduce_kernel<<<blocks_for(count, kMaxParts), detail::kBlockThreads, 0, stream()>>>(
        count, term, meeting<decltype(term(0))>(then));
    count_launch();
  }

  template <class Term>
  [[nodiscard]] auto reduce(std::int64_t count, const Term& term) {
    return wait_for<decltype(term(0))>([&](auto store) { reduce(count, term, store); });
  }

  /// The box must have fewer than 2^31 positions.
  template <class Rows, class Then>
  void sum_rows(const Portion& box, const Rows& rows, const Then& then) {
    const Extent& sides = box.part.sides;
    const Timer timer(rows, count_of(sides));
    const int width = std::min<int>(std::bit_ceil<unsigned>(sides[0]), detail::kBlockThreads / 2);
    const bool fills_the_card = count_of(sides) > 1 << 21;
    const detail::RowTiles tiles{box.part.first, sides, box.sides[0], width, fills_the_card ? 8 : 1};
    const int blocks = std::min<unsigned>(tiles.count(), kMostSums);
    detail::sum_rows_kernel<<<blocks, detail::kBlockThreads, 0, stream()>>>(tiles, rows, meeting<Sums>(then));
    count_launch();
  }

  template <class Rows>
  [[nodiscard]] Sums sum_rows(const Portion& box, const Rows& rows) {
    return wait_for<Sums>([&](auto store) { sum_rows(box, rows, store); });
  }

  [[nodiscard]] std::function<void()> record(const std::function<void()>& work) {
    const Install no_timers(&Instruments::timers, nullptr);
    const Install no_stages(&Instruments::stages, nullptr);
    const Traffic before = traffic_;
    std::function<void()> replay = record_graph(stream(), work);
    const Traffic each = std::exchange(traffic_, before) - before;
    return [this, work, replay = std::move(replay), each] {
      if (instruments().watching()) return work();
      traffic_ += each;
      replay();
    };
  }

  static void synchronize() {
    const Timer timer("wait");
    check_cuda(cudaStreamSynchronize(stream()), "finish its work");
  }

  [[nodiscard]] Traffic traffic() const { return traffic_; }

  /// Call it right after a launch, which it also checks.
  void count_launch() {
    traffic_ += {.launches = 1};
    check_cuda(cudaGetLastError(), "launch a kernel");
  }

 private:
  static constexpr int kMaxBlocks = 1 << 16;
  static constexpr int kMaxParts = 1024;
  static constexpr int kMostSums = kMaxParts * Staging::kReplyBytes / sizeof(Sums);

  static int blocks_for(std::int64_t count, int most) {
    return static_cast<int>(std::clamp<std::int64_t>(divide_up<std::int64_t>(count, detail::kBlockThreads), 1, most));
  }

  template <class T>
  void upload(std::int64_t count, T* to, const Staging::Filler& fill) {
    const Timer timer("upload", static_cast<double>(count * sizeof(T)));
    traffic_ += {.transfers = 1};
    staging_->upload(count * sizeof(T), fill, reinterpret_cast<std::byte*>(to));
  }

  template <class Body>
  void launch_loop(std::int64_t count, const Body& body) {
    detail::for_each_kernel<<<blocks_for(count, kMaxBlocks), detail::kBlockThreads, 0, stream()>>>(count, body);
    count_launch();
  }

  template <class Total, class Then>
  detail::Meeting<Total, Then> meeting(const Then& then) {
    static_assert(sizeof(Total) <= Staging::kReplyBytes);
    return {reinterpret_cast<Total*>(parts_.get()), arrivals_.get(), then};
  }

  template <class Total, class Queue>
  Total wait_for(const Queue& queue) {
    auto* total = reinterpret_cast<Total*>(staging_->reply());
    queue(Store<Total>{total});
    traffic_ += {.transfers = 1};
    synchronize();
    return *total;
  }

  Traffic traffic_;
  std::shared_ptr<Staging> staging_ = Staging::borrow();
  Buffer<std::byte> parts_ = allocate<std::byte>(kMaxParts * Staging::kReplyBytes);
  Buffer<unsigned> arrivals_ = allocate<unsigned>(1);
  Buffer<std::byte> lent_;
};

}  // namespace sim
