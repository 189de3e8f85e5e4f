#pragma once

#include <algorithm>
#include <optional>

#include "kernels/device/sums.h"
#include "kernels/device/tabulate.h"
#include "kernels/elliptic/host_medium.h"
#include "kernels/elliptic/pockets.h"
#include "kernels/field/summary.h"

namespace sim::elliptic {

/// For sum_rows: the sum of a vector's squares, and of its values.
struct Moments {
  static constexpr int kBytes = sizeof(double);

  Extent cells;
  const double* values;

  SIM_INLINE auto operator()(int y, int z) const {
    return [row = values + index_in(cells, 0, y, z)](int x, int, int) { return Sums{row[x] * row[x], row[x]}; };
  }
};

struct Shift {
  static constexpr int kBytes = 2 * sizeof(double);

  double by;
  double* values;

  SIM_INLINE void operator()(std::int64_t cell) const { values[cell] += by; }
};

/// The solutions of A u = 0. It borrows the back end.
template <class Backend>
class NullSpace {
 public:
  NullSpace(Backend& backend, const Medium& medium) : backend_(backend), cells_(medium.grid.cells) {
    if (range_of(medium.absorption).min > 0) return;
    if (range_of(medium.conductivity).min == 0) {
      pockets_.emplace(HostMedium(backend, medium).get());
    } else {
      constants_ = std::ranges::count(medium.fixed, true) == 0 && range_of(medium.absorption).max == 0;
    }
  }

  [[nodiscard]] bool empty() const { return pockets_ ? pockets_->empty() : !constants_; }

  /// How many conducting parts have no fixed level.
  [[nodiscard]] int floating_parts() const { return pockets_ ? pockets_->count() : static_cast<int>(constants_); }

  /// Takes a vector's part in this space out of it, and returns that part's squared norm. `sum` saves a pass.
  double remove_from(double* values, std::optional<double> sum = {}) {
    if (empty()) return 0;
    const std::int64_t count = count_of(cells_);
    if (pockets_) {
      std::vector<double> copy = to_host(backend_, values, count);
      const double removed = pockets_->remove_means(copy);
      backend_.upload(std::span<const double>(copy), values);
      return removed;
    }
    const double total = sum ? *sum : backend_.sum_rows(cells_, Moments{cells_, values}).second;
    const double mean = total / static_cast<double>(count);
    backend_.for_each(count, Shift{-mean, values});
    return mean * total;
  }

 private:
  Summary range_of(const Coefficient& coefficient) {
    if (coefficient.values == nullptr) return Summary::of(coefficient.constant, 0);
    return backend_.reduce(count_of(cells_), Summarise<double>{coefficient.values});
  }

  Backend& backend_;
  Extent cells_;
  std::optional<Pockets> pockets_;
  bool constants_ = false;
};

}  // namespace sim::elliptic
