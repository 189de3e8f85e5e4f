#pragma once

#include <span>
#include <vector>

#include "kernels/elliptic/medium.h"
#include "kernels/ranks/subdomain.h"

namespace sim::elliptic {

/// The parts of a medium that insulators cut off from every fixed value and all absorption. A constant in any one of
/// them solves A u = 0. An insulating cell is a pocket of its own. All ranks make each call together.
class Pockets {
 public:
  /// The medium is the subdomain's, and must lie in host memory.
  Pockets(const Medium& medium, const Subdomain& domain);

  [[nodiscard]] bool empty() const { return empty_; }
  /// Those that conduct.
  [[nodiscard]] int count() const { return conducting_; }

  /// Gives each pocket a mean of zero, in the own cells. Returns the sum of the squares of what it took away.
  [[nodiscard]] double remove_means(std::span<double> values) const;

 private:
  struct Load {
    std::int64_t name = 0;  // the same on all ranks that have a part of the pocket
    long double sum = 0;    // one running sum of up to 2^31 terms needs the digits
    std::int64_t cells = 0;
  };

  void join_across_ranks(const Medium& medium, const Subdomain& domain);
  void add_other_ranks(std::vector<Load>& loads) const;

  Ranks* ranks_ = nullptr;
  std::vector<int> labels_;          // by cell; -1 outside the own parts of pockets
  std::vector<std::int64_t> names_;  // by label
  std::vector<int> crossing_;        // the labels of those that go on beyond a cut
  int conducting_ = 0;
  bool empty_ = true;
};

}  // namespace sim::elliptic
