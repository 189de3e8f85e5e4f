#include "kernels/solver/step_control.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace sim {
namespace {

constexpr double kSafety = 0.85;
constexpr double kLeastFactor = 0.1;
constexpr double kGreatestFactor = 2;
// A new length means new coefficients, so small changes are not made.
constexpr double kKeepFrom = 0.9;
constexpr double kKeepTo = 1.1;

}  // namespace

StepControl::StepControl(double first, double longest, int order)
    : longest_(longest), proposal_(std::min(first, longest)), order_(order) {}

void StepControl::accept(double error) {
  const double factor = std::min(ideal_factor(error), std::exchange(just_rejected_, false) ? 1 : kGreatestFactor);
  if (factor < kKeepFrom || factor > kKeepTo) proposal_ = std::min(proposal_ * factor, longest_);
}

void StepControl::reject(double length, double error) {
  proposal_ = length * ideal_factor(error);
  just_rejected_ = true;
  ++rejections_;
}

void StepControl::keep(Archive& archive) {
  archive.keep("control.proposal", proposal_);
  archive.keep("control.rejections", rejections_);
  archive.keep("control.just_rejected", just_rejected_);
}

double StepControl::ideal_factor(double error) const {
  return std::isnan(error) ? kLeastFactor : std::max(kSafety * std::pow(error, -1.0 / order_), kLeastFactor);
}

}  // namespace sim
