#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernels/flow/problem.h"

namespace sim::flow {

/// The largest magnitudes of u and v.
using Speeds = std::array<double, 2>;

/// What the sides do over a whole run.
struct WallSurvey {
  Speeds through{};  ///< u on the sides across x, and v on those across y
  Speeds along{};
  std::optional<std::string> warning{};
};

/// The velocities of the sides, on the host. It borrows the problem, and refuses values that are not finite.
class Walls {
 public:
  Walls(const Problem& problem, const ArrayOpener& open_array);

  [[nodiscard]] bool changing() const { return changing_; }

  /// At the centres of the sides' faces. A component of a side starts at (2 side + component) stride().
  const std::vector<double>& at(Instant now);
  [[nodiscard]] int stride() const { return stride_; }

  /// Looks at up to a thousand moments. Refuses sides that would fill or drain a box with no outflow.
  WallSurvey survey();

 private:
  [[nodiscard]] std::span<double> values_of(int side, int component);
  void check_finite(int side, int component, double time);
  void check_balance(double time, WallSurvey& survey);

  const Problem& problem_;
  int stride_;
  std::vector<double> table_;
  bool changing_ = false;
};

}  // namespace sim::flow
