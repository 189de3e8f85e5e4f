#pragma once

// A routine on a periodic grid, as passes through memory. A transform is one leg along each axis, and an Assign rides
// with the legs on either side of it, so that their values stay in registers.

#include <optional>
#include <vector>

#include "kernels/fft/fft.h"
#include "kernels/spectral/plan.h"

namespace sim::spectral {

/// A transform along one axis. It is in place, but for x.
struct Leg {
  int axis;
  fft::Direction direction;
  int from;
  int to;
  bool of_next_run = false;
};

/// One launch, which does `first`, the action and `second` in turn.
struct Pass {
  std::optional<Leg> first{};
  const Action* action = nullptr;
  std::optional<Leg> second{};
  /// What goes from each of them to the next. Without it, the action stands alone and has its usual kernel.
  std::optional<int> carried{};
  int axis = 0;
};

/// To run a routine n times: `opening`, n - 1 times `middle`, and `closing`. A run's last pass so begins the next run.
struct Passes {
  /// Borrows the routine. Every side of the plan's grid must be periodic.
  Passes(const Routine& routine, Plan& plan);

  /// The passes of one of the routine's actions alone, with the same arithmetic.
  [[nodiscard]] std::vector<Pass> of(const Action& action) const;

  int dimensions;
  std::vector<Pass> opening;
  std::vector<Pass> middle;
  std::vector<Pass> closing;
};

}  // namespace sim::spectral
