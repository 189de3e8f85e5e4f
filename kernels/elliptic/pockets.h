#pragma once

#include <span>
#include <vector>

#include "kernels/elliptic/medium.h"

namespace sim::elliptic {

/// The parts of a medium that insulators cut off from every fixed value and all absorption. A constant in any one of
/// them solves A u = 0. An insulating cell is a pocket of its own.
class Pockets {
 public:
  /// The medium must lie in host memory.
  explicit Pockets(const Medium& medium);

  [[nodiscard]] bool empty() const { return sizes_.empty(); }
  /// Those that conduct.
  [[nodiscard]] int count() const { return conducting_; }

  /// Gives each pocket a mean of zero. Returns the sum of the squares of what it took away.
  [[nodiscard]] double remove_means(std::span<double> values) const;

 private:
  std::vector<int> labels_;  // by cell; -1 outside the pockets
  std::vector<int> sizes_;
  int conducting_ = 0;
};

}  // namespace sim::elliptic
