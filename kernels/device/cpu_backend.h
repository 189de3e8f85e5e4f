#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/core/portable.h"

namespace sim {

/// All cores of the host, through OpenMP. One calling thread at a time.
class CpuBackend {
 public:
  struct Free {
    void operator()(void* memory) const { std::free(memory); }
  };
  template <class T>
  using Buffer = std::unique_ptr<T[], Free>;

  /// Uninitialised memory. Throws kOutOfMemory.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(std::int64_t count) {
    return Buffer<T>(static_cast<T*>(allocate_bytes(count * sizeof(T))));
  }

  /// Copies from the host, after earlier work. The source may be reused on return.
  template <class T>
  void upload(std::span<const T> from, T* to) {
    std::ranges::copy(from, to);
  }

  /// Waits for earlier work and copies to the host.
  template <class T>
  void download(const T* from, std::span<T> to) {
    std::copy_n(from, to.size(), to.begin());
  }

  /// Queues `body(i)` for each i below `count`, in any order.
  template <class Body>
  void for_each(std::int64_t count, const Body& body) {
#pragma omp parallel for if (count > kRun)
    for (std::int64_t i = 0; i < count; ++i) body(i);
  }

  /// Queues `body(x, y, z)` for each position in a box, in any order.
  template <class Body>
  void for_each(const std::array<int, 3>& sides, const Body& body) {
    const int nx = sides[0];
    const int ny = sides[1];
    const int nz = sides[2];
#pragma omp parallel for collapse(2) if (std::int64_t{nx} * ny * nz > kRun / 4)
    for (int z = 0; z < nz; ++z) {
      for (int y = 0; y < ny; ++y) {
        for (int x = 0; x < nx; ++x) body(x, y, z);
      }
    }
  }

  /// Waits for, and returns, all `term(i)` merged into a default value of their type by its `merge`.
  /// The order depends on `count` alone, so the bits do not depend on the machine's size.
  template <class Term>
  [[nodiscard]] auto reduce(std::int64_t count, const Term& term) {
    using Total = decltype(term(0));
    std::vector<Total> parts(divide_up(count, kRun));
#pragma omp parallel for if (count > kRun)
    for (std::int64_t first = 0; first < count; first += kRun) {
      Total part;
      for (std::int64_t i = first; i < std::min(first + kRun, count); ++i) part.merge(term(i));
      parts[first / kRun] = part;
    }
    Total total;
    for (const Total& part : parts) total.merge(part);
    return total;
  }

  /// Returns a function that queues the same work as `work`, with the same arguments, at less cost a launch.
  /// `work` must have run before, and may only queue: no copies to or from the host, no waiting and no allocation.
  [[nodiscard]] static std::function<void()> record(const std::function<void()>& work) { return work; }

  /// Waits for earlier work.
  void synchronize() {}

 private:
  static constexpr std::int64_t kRun = 16384;

  static void* allocate_bytes(std::size_t bytes);
};

}  // namespace sim
