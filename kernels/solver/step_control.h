#pragma once

#include <cstdint>

#include "kernels/solver/archive.h"

namespace sim {

/// Time cut into steps that are as long as a tolerance on the error of each allows.
struct AdaptiveSteps {
  double first_step = 0;
  double end = 0;
  double tolerance = 0;
  double longest_step = 0;  ///< may be infinite
};

/// Chooses the length of each step from the errors of those before. An error is given as a share of the tolerance.
class StepControl {
 public:
  /// The error of a step grows as its length to the power `order`.
  StepControl(double first, double longest, int order);

  [[nodiscard]] double proposal() const { return proposal_; }
  [[nodiscard]] std::int64_t rejections() const { return rejections_; }

  void accept(double error);
  /// The error may be infinite or NaN.
  void reject(double length, double error);

  void keep(Archive& archive);

 private:
  [[nodiscard]] double ideal_factor(double error) const;

  double longest_;
  double proposal_;
  int order_;
  std::int64_t rejections_ = 0;
  bool just_rejected_ = false;
};

}  // namespace sim
