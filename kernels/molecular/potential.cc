#include "kernels/molecular/potential.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace sim::molecular {

Shifts shifts_of(const Potential& potential) {
  if (potential.ending == Ending::kTruncated) return {};
  const double cutoff = potential.cutoff / potential.sigma;
  const double sixth = std::pow(cutoff, -6);
  const double force = potential.ending == Ending::kForceShifted ? sixth * (2 * sixth - 1) / cutoff : 0;
  return {force, 4 * sixth * (sixth - 1) + 24 * force * cutoff};
}

Tail tail_of(const Problem& problem) {
  const Potential& potential = problem.potential;
  if (!potential.tail_correction) return {};
  const double third = std::pow(potential.sigma / potential.cutoff, 3);
  const double ninth = third * third * third;
  const double density = problem.atoms.density();
  const double scale = 8 * std::numbers::pi / 3 * density * potential.epsilon * std::pow(potential.sigma, 3);
  return {scale * problem.atoms.count * (ninth / 3 - third), 2 * scale * density * (2 * ninth / 3 - third)};
}

double overlap_distance(const Problem& problem) {
  // The least bounds the neighbours of an atom. Beyond the most, it is the step that is wrong.
  constexpr double kLeast = 0.25;
  constexpr double kMost = 0.7;
  const Potential& potential = problem.potential;
  const double step = problem.time.count > 0 ? problem.time.longest_step() / potential.sigma : 0;
  const double thrown_from = std::pow(24 * potential.epsilon / problem.mass * step * step, 1.0 / 13);
  return potential.sigma * std::clamp(thrown_from, kLeast, kMost);
}

}  // namespace sim::molecular
