#include "kernels/solver/fixed_steps.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/digest.h"
#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"

namespace sim {
namespace {

// time / step, made whole if it misses only by rounding, or by a step typed to a dozen digits.
double steps_in(double time, double step) {
  const double ratio = time / step;
  const double whole = std::round(ratio);
  return std::abs(ratio - whole) <= 1e-11 * whole ? whole : ratio;
}

}  // namespace

FixedSteps FixedSteps::counted(double step, std::int64_t count) {
  if (count > kMaxSteps) refuse("{} steps are more than the limit of {}", count, kMaxSteps);
  const double end = static_cast<double>(count) * step;
  if (std::isinf(end)) refuse("{} steps of {} end at a time that float64 cannot hold", count, step);
  return {step, count, step, end};
}

FixedSteps FixedSteps::until(double step, double end) {
  const double steps = steps_in(end, step);
  if (!(steps <= kMaxSteps)) refuse("{:g} steps are more than the limit of {}", std::ceil(steps), kMaxSteps);
  const double count = std::ceil(steps);
  return {step, static_cast<std::int64_t>(count), count == steps ? step : end - (count - 1) * step, end};
}

double FixedSteps::time_at(std::int64_t index) const {
  return index == count ? end : static_cast<double>(index) * step;
}

std::int64_t FixedSteps::first_reaching(double time) const {
  const double steps = steps_in(time, step);
  if (steps > steps_in(end, step)) return count + 1;
  return std::clamp<std::int64_t>(static_cast<std::int64_t>(std::ceil(steps)), 0, count);
}

std::int64_t FixedSteps::pause_for(Bound bound, std::int64_t from) const {
  return std::min({bound.step, first_reaching(bound.time), bound.fork && from < whole_steps() ? whole_steps() : count});
}

void expect_stable(const FixedSteps& time, double largest, const std::string& cause) {
  if (time.longest_step() <= largest * (1 + 2 * kTypedRounding)) return;
  refuse("time.step: {:g} is unstable for {} on this grid; the largest valid step is {:g}", time.step, cause,
         round_step_down(largest));
}

double round_step_down(double step, int digits, double slack) {
  if (!(step > 0)) return 0;
  const double unit = std::pow(10.0, std::floor(std::log10(step)) + 1 - digits);
  return parse_number<double>(fmt::format("{:.{}g}", std::floor(step * (1 + slack) / unit) * unit, digits)).value_or(0);
}

void hash(const FixedSteps& time, Hasher& hasher) {
  for (const double value : {time.step, static_cast<double>(time.count), time.last_step}) hasher.add_number(value);
}

}  // namespace sim
