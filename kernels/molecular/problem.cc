#include "kernels/molecular/problem.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "kernels/core/digest.h"
#include "kernels/molecular/pairs.h"
#include "kernels/molecular/start.h"

namespace sim::molecular {
namespace {

double ball_volume(double radius) { return 4 * std::numbers::pi / 3 * radius * radius * radius; }

void hash(const Atoms& atoms, Hasher& hasher) {
  for (const auto& numbers : {atoms.box, atoms.origin}) {
    for (const double number : numbers) hasher.add_number(number);
  }
  hasher.add_number(atoms.count);
  if (const auto* fcc = std::get_if<Fcc>(&atoms.source)) {
    hasher.add_word("fcc");
    hasher.add_number(fcc->temperature);
    return;
  }
  const auto& arrays = std::get<Arrays>(atoms.source);
  hash(arrays.position, hasher);
  hasher.add_word(arrays.velocity ? "moving" : "at rest");
  if (arrays.velocity) hash(*arrays.velocity, hasher);
}

}  // namespace

double RadialBins::volume_of(int bin) const { return ball_volume((bin + 1) * width()) - ball_volume(bin * width()); }

double neighbours_within(const Atoms& atoms, double radius, double density) {
  return std::min(atoms.count - 1.0, density * ball_volume(radius));
}

void check_inputs_of(const Problem& problem, Precision /*precision*/, const ArrayOpener& open_array) {
  if (std::holds_alternative<Arrays>(problem.atoms.source)) read_start(problem, open_array);
}

std::int64_t memory_bytes_of(const Problem& problem, Precision precision) {
  const Atoms& atoms = problem.atoms;
  // A gas may condense, and the fullest row decides the length of all.
  const double densest = 1.2 * std::max(atoms.density(), std::pow(problem.potential.sigma, -3));
  const int neighbours = static_cast<int>(neighbours_within(atoms, problem.reach(), densest));
  return with_real(precision, [&]<class Real>(Real) {
    // Four vectors, seven tables and the energies; and the cells of the lists and of the radial distribution.
    constexpr std::int64_t kAtomBytes = (4 * 4 + 7 * 3 + 2) * sizeof(Real) + 80;
    constexpr std::int64_t kFixedBytes = 8 << 20;
    return kFixedBytes + atoms.count * kAtomBytes +
           memory_of_rows(problem.reduction, atoms.count, neighbours, kFootprint<Real>);
  });
}

std::map<std::string, Shape> result_shapes_of(const Problem& problem) {
  const Shape vectors = {problem.atoms.count, 3};
  return {{"force", vectors}, {"position", vectors}, {"rdf", {problem.rdf.count}}, {"velocity", vectors}};
}

// It leaves out the reduction, lists that miss no pair, and what changes only the series.
void hash(const Problem& problem, Precision precision, Hasher& hasher) {
  hasher.add_word("molecular_dynamics");
  hasher.add_word(precision_name(precision));
  hash(problem.atoms, hasher);
  const Potential& potential = problem.potential;
  const FixedSteps& time = problem.time;
  const Thermostat thermostat = problem.thermostat.value_or(Thermostat());
  const bool random = problem.thermostat || std::holds_alternative<Fcc>(problem.atoms.source);
  hasher.add_word(potential.ending == Ending::kForceShifted ? "force-shifted" : "truncated");
  hasher.add_word(problem.unwrap ? "unwrapped" : "wrapped");
  hasher.add_word(random ? std::to_string(problem.seed) : "");
  for (const double number : {potential.epsilon, potential.sigma, potential.cutoff, problem.mass, time.step,
                              time.last_step, thermostat.temperature, thermostat.damping_time, problem.rdf.range,
                              problem.rebuild_every > 0 ? problem.skin : 0}) {
    hasher.add_number(number);
  }
  for (const std::int64_t count :
       {time.count, problem.rebuild_every, std::int64_t{problem.rdf.count}, problem.rdf.every, problem.rdf.from_step}) {
    hasher.add_number(static_cast<double>(count));
  }
}

}  // namespace sim::molecular
