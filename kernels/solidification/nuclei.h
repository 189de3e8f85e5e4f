#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/solidification/problem.h"

namespace sim::solidification {

/// Those of time 0: the placed, and then the random.
std::vector<Nucleus> first_nuclei(const Problem& problem);

/// A Poisson process over the whole grid, which does not depend on the run's steps or end. Borrows the problem.
class Arrivals {
 public:
  explicit Arrivals(const Problem& problem);

  /// The next nucleus that is due by this time, if any.
  std::optional<Nucleus> take_due(double time);

  void keep(Archive& archive);

 private:
  [[nodiscard]] double wait_for_next() const;

  const Problem& problem_;
  std::int64_t index_;  // among the random nuclei
  double due_;
};

}  // namespace sim::solidification
