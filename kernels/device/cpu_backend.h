#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "kernels/core/portable.h"
#include "kernels/device/fill_and_copy.h"
#include "kernels/device/instruments.h"
#include "kernels/device/sums.h"
#include "kernels/device/team.h"
#include "kernels/device/traffic.h"
#include "kernels/field/cuboid.h"

namespace sim {

/// All cores of the host, through OpenMP. One calling thread at a time.
class CpuBackend {
 public:
  struct Free {
    std::size_t bytes = 0;
    void operator()(void* memory) const;
  };
  template <class T>
  using Buffer = std::unique_ptr<T[], Free>;

  /// Uninitialised memory, which holds nothing of an earlier buffer's. Throws kOutOfMemory.
  template <class T>
  [[nodiscard]] static Buffer<T> allocate(std::int64_t count) {
    const Timer timer("allocate");
    return Buffer<T>(static_cast<T*>(allocate_bytes(count * sizeof(T))), {count * sizeof(T)});
  }

  /// Copies from the host, after earlier work. The source may be reused on return.
  template <class T>
  void upload(std::span<const T> from, T* to) {
    const Timer timer("upload", static_cast<double>(from.size_bytes()));
    traffic_ += {.transfers = 1};
    std::copy_n(from.begin(), from.size(), to);
  }

  /// The same for a whole array, which it converts.
  template <class Real>
  void upload(ArraySource& from, Real* to) {
    const std::int64_t count = from.info().count();
    const Timer timer("upload", static_cast<double>(count) * sizeof(Real));
    for (std::int64_t first = 0; first < count; first += kUploadRun) {
      traffic_ += {.transfers = 1};
      read_values(from, first, std::span(to + first, std::min(kUploadRun, count - first)));
    }
  }

  /// Waits for earlier work and copies to the host.
  template <class T>
  void download(const T* from, std::span<T> to) {
    const Timer timer("download", static_cast<double>(to.size_bytes()));
    traffic_ += {.transfers = 1};
    std::copy_n(from, to.size(), to.begin());
  }

  /// Queues `body(i)` for each i below `count`, in any order. A body that does as much as many copies of a value may
  /// give their number as `kCost`, so that fewer positions are worth the threads.
  template <class Body>
  void for_each(std::int64_t count, const Body& body) {
    const Timer timer(body, count);
    count_launch();
    std::int64_t cost = count;
    if constexpr (requires { Body::kCost; }) cost *= Body::kCost;
#pragma omp parallel for if (cost > kRun)
    for (std::int64_t i = 0; i < count; ++i) body(i);
  }

  /// Queues `body(x, y, z)` for each position in a box, in any order.
  template <class Body>
  void for_each(const std::array<int, 3>& sides, const Body& body) {
    const Timer timer(body, count_of(sides));
    count_launch();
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

  /// Queues `body(team, i)` for each i below `count`, in any order, each on a team of its own.
  template <class Body>
  void for_each_team(int count, TeamShape /*shape*/, const Body& body) {
    const Timer timer(body, count);
    count_launch();
#pragma omp parallel for if (count > 1) schedule(dynamic, divide_up(count, kTeamRuns))
    for (int i = 0; i < count; ++i) {
      alignas(64) std::array<std::byte, kTeamScratchBytes> scratch;
      body(Team{scratch.data()}, i);
    }
  }

  /// Queues `then(total)`, for all `term(i)` merged into a default value of their type by its `merge`.
  /// The order depends on `count` alone, so the bits do not depend on the machine's size.
  template <class Term, class Then>
  void reduce(std::int64_t count, const Term& term, const Then& then) {
    const Timer timer(term, count);
    count_launch();
    using Total = decltype(term(0));
    const std::span<Total> parts = parts_of<Total>(divide_up(count, kRun));
#pragma omp parallel for if (count > kRun)
    for (std::int64_t first = 0; first < count; first += kRun) {
      Total part;
      for (std::int64_t i = first; i < std::min(first + kRun, count); ++i) part.merge(term(i));
      parts[first / kRun] = part;
    }
    Total total;
    for (const Total& part : parts) total.merge(part);
    then(total);
  }

  /// Waits for, and returns, that total.
  template <class Term>
  [[nodiscard]] auto reduce(std::int64_t count, const Term& term) {
    decltype(term(0)) total;
    reduce(count, term, Store{&total});
    wait_for_total();
    return total;
  }

  /// For stencils: queues `then` on the Sums of `rows(y, z)(x, left, right)` over a part of a box, where `left`
  /// and `right` are x - 1 and x + 1, wrapped around the box. A term may write, but nothing that another reads.
  /// The order does not depend on the number of threads.
  template <class Rows, class Then>
  void sum_rows(const Portion& box, const Rows& rows, const Then& then) {
    const Extent& sides = box.part.sides;
    const Timer timer(rows, count_of(sides));
    count_launch();
    const std::int64_t row_count = std::int64_t{sides[1]} * sides[2];
    const auto run = divide_up<std::int64_t>(kRun / 4, sides[0]);
    const std::span<Sums> parts = parts_of<Sums>(divide_up(row_count, run));
#pragma omp parallel for if (row_count * sides[0] > kRun)
    for (std::int64_t first = 0; first < row_count; first += run)
      parts[first / run] = sum_run(box, rows, first, std::min(first + run, row_count));
    Sums total;
    for (const Sums& part : parts) total.merge(part);
    then(total);
  }

  /// Waits for, and returns, those Sums.
  template <class Rows>
  [[nodiscard]] Sums sum_rows(const Portion& box, const Rows& rows) {
    Sums total;
    sum_rows(box, rows, Store{&total});
    wait_for_total();
    return total;
  }

  /// Returns a function that queues the same work as `work`, with the same arguments, at less cost a launch.
  /// `work` must have run before, and may only queue: no copies to or from the host, no waiting and no allocation.
  [[nodiscard]] static std::function<void()> record(const std::function<void()>& work) { return work; }

  /// Waits for earlier work.
  static void synchronize() { const Timer timer("wait"); }

  [[nodiscard]] Traffic traffic() const { return traffic_; }
  /// For work that is queued by other means than the above.
  void count_launch() { traffic_ += {.launches = 1}; }

 private:
  struct alignas(std::max_align_t) Room {
    std::array<std::byte, alignof(std::max_align_t)> bytes;
  };

  static constexpr std::int64_t kRun = 16384;
  static constexpr int kTeamRuns = 256;  // dealt out as threads come free, since teams may differ in their work
  static constexpr std::int64_t kUploadRun = 1 << 20;

  static void* allocate_bytes(std::size_t bytes);

  void wait_for_total() {
    traffic_ += {.transfers = 1};
    synchronize();
  }

  // Memory for the parts of a reduction, which grows only until the largest has run.
  template <class Total>
  std::span<Total> parts_of(std::int64_t count) {
    parts_.resize(std::max(parts_.size(), divide_up(count * sizeof(Total), sizeof(Room))));
    return {reinterpret_cast<Total*>(parts_.data()), static_cast<std::size_t>(count)};
  }

  template <class Rows>
  SIM_SIMD_CLONES static Sums sum_run(const Portion& box, const Rows& rows, std::int64_t begin, std::int64_t end) {
    const auto& [start, sides] = box.part;
    const int last = box.sides[0] - 1;
    const int x_begin = std::max(start[0], 1);
    const int x_end = std::min(box.part.end(0), last);
    Sums total;
    for (std::int64_t row = begin; row < end; ++row) {
      const auto term = rows(start[1] + static_cast<int>(row % sides[1]), start[2] + static_cast<int>(row / sides[1]));
      if (start[0] == 0) total.merge(term(0, last, std::min(1, last)));
      double first = 0;
      double second = 0;
      // In a function of its own, or GCC would keep an array of each local struct, with an element a lane.
      const auto add = [&term](int x, double& to_first, double& to_second) {
        const Sums sums = term(x, x - 1, x + 1);
        to_first += sums.first;
        to_second += sums.second;
      };
#pragma omp simd reduction(+ : first, second)
      for (int x = x_begin; x < x_end; ++x) add(x, first, second);
      total.merge({first, second});
      if (last > 0 && box.part.end(0) > last) total.merge(term(last, last - 1, 0));
    }
    return total;
  }

  Traffic traffic_;
  std::vector<Room> parts_;
};

}  // namespace sim
