#pragma once

#include <algorithm>
#include <optional>

#include "kernels/device/sums.h"
#include "kernels/device/tabulate.h"
#include "kernels/elliptic/host_medium.h"
#include "kernels/elliptic/pockets.h"
#include "kernels/ranks/on_subdomain.h"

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

/// The solutions of A u = 0. It borrows the back end and the subdomain.
template <class Backend>
class NullSpace {
 public:
  NullSpace(Backend& backend, const Medium& medium, const Subdomain& domain) : backend_(backend), domain_(domain) {
    if (range_of(medium.absorption).min > 0) return;
    if (range_of(medium.conductivity).min == 0) {
      pockets_.emplace(HostMedium(backend, medium.on(domain)).get(), domain);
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
    const std::int64_t count = domain_.count();
    if (pockets_) {
      std::vector<double> copy = to_host(backend_, values, count);
      const double removed = pockets_->remove_means(copy);
      backend_.upload(std::span<const double>(copy), values);
      return removed;
    }
    const double total = sum ? *sum : sum_rows_over(backend_, domain_, Moments{domain_.held().sides, values}).second;
    const double mean = total / static_cast<double>(domain_.whole().cell_count());
    backend_.for_each(count, Shift{-mean, values});
    return mean * total;
  }

 private:
  Summary range_of(const Coefficient& coefficient) {
    if (coefficient.values == nullptr) return Summary::of(coefficient.constant, 0);
    return reduce_over(backend_, domain_, Summarise<double>{coefficient.values});
  }

  Backend& backend_;
  const Subdomain& domain_;
  std::optional<Pockets> pockets_;
  bool constants_ = false;
};

}  // namespace sim::elliptic
