#include "proto/spec/molecular.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/molecular/potential.h"
#include "proto/spec/atoms.h"
#include "proto/spec/in_range.h"
#include "proto/spec/output.h"
#include "proto/spec/reduction.h"
#include "proto/spec/sections.h"

namespace sim::spec {
namespace {

using Dynamics = v1::MolecularDynamics;

// These four are in sigma.
constexpr double kUsualSkin = 0.4;
constexpr double kUsualRange = 5;
constexpr double kLeastRadius = 0.5;
constexpr double kLargestBox = 1e6;

constexpr double kMostNeighbours = 20'000;
constexpr int kMostBins = 10'000;

double read_unit(const char* name, bool given, double value) { return given ? in_range(name, value, 1e-30, 1e30) : 1; }

double half_the_box(const molecular::Atoms& atoms) { return std::ranges::min(atoms.box) / 2; }

void expect_few_neighbours(const char* name, double radius, const molecular::Atoms& atoms) {
  if (const double count = neighbours_within(atoms, radius, atoms.density()); count > kMostNeighbours) {
    refuse("{}: an atom has about {:.0f} others within {:g}, more than the limit of {}", name, count, radius,
           kMostNeighbours);
  }
}

void expect_radius(const char* name, double radius, const molecular::Problem& model) {
  if (const double least = kLeastRadius * model.potential.sigma; radius < least)
    refuse("{}: must be given, in length, and at least half of sigma, {:g}; not {}", name, least, radius);
  // A side that is worked out from a file's bounds may be rounded down.
  if (const double most = half_the_box(model.atoms); radius > most * (1 + 1e-12)) {
    refuse("{}: {} is more than half the box, whose shortest side is {:.10g}; use at most {:.10g}, or a larger box",
           name, radius, 2 * most, most);
  }
  expect_few_neighbours(name, radius, model.atoms);
}

void read_potential(const Dynamics& given, molecular::Problem& model) {
  molecular::Potential& potential = model.potential;
  potential.epsilon = read_unit("epsilon", given.has_epsilon(), given.epsilon());
  potential.sigma = read_unit("sigma", given.has_sigma(), given.sigma());
  model.mass = read_unit("mass", given.has_mass(), given.mass());
  potential.cutoff = given.cutoff();
  if (given.potential() == Dynamics::ENERGY_SHIFTED) potential.ending = molecular::Ending::kEnergyShifted;
  if (given.potential() == Dynamics::FORCE_SHIFTED) potential.ending = molecular::Ending::kForceShifted;
  potential.tail_correction = given.tail_correction();
  if (potential.tail_correction && potential.ending != molecular::Ending::kTruncated)
    refuse("tail_correction: only the potential TRUNCATED has one");
  if (const double side = std::ranges::max(model.atoms.box); side > kLargestBox * potential.sigma)
    refuse("atoms: the box's side of {:g} is more than the limit of {:g} sigma", side, kLargestBox);
  if (std::holds_alternative<molecular::Fcc>(model.atoms.source)) {
    const double nearest = std::cbrt(4 / model.atoms.density()) / std::sqrt(2.0);
    if (const double least = overlap_distance(model); nearest < least)
      refuse("atoms.fcc.density: the atoms overlap: they are {:.3g} apart, and must be at least {:.3g}", nearest,
             least);
  }
  expect_radius("cutoff", potential.cutoff, model);
}

void read_lists(const Dynamics& given, molecular::Problem& model) {
  model.skin = given.has_skin() ? given.skin() : kUsualSkin * model.potential.sigma;
  if (model.skin < 0 || model.skin > 4 * model.potential.cutoff)
    refuse("skin: must be from 0 to 4 times the cutoff, not {}", model.skin);
  expect_few_neighbours("skin", model.reach(), model.atoms);
  model.rebuild_every = given.rebuild_every();
  if (model.rebuild_every < 0) refuse("rebuild_every: {} is negative", model.rebuild_every);
}

molecular::Thermostat read_thermostat(const Dynamics::Thermostat& given, const molecular::Problem& model) {
  if (!given.has_temperature() || given.temperature() < 0)
    refuse("thermostat.temperature: must be given, and not negative");
  if (!given.has_damping_time())
    return {given.temperature(), model.potential.sigma * std::sqrt(model.mass / model.potential.epsilon)};
  if (given.damping_time() <= 0) refuse("thermostat.damping_time: {} is not positive", given.damping_time());
  return {given.temperature(), given.damping_time()};
}

molecular::RadialBins read_radial_bins(const Dynamics::RadialDistribution& given, const molecular::Problem& model) {
  molecular::RadialBins bins{.every = given.every(), .from_step = given.from_step()};
  if (given.has_bins()) bins.count = in_range("rdf.bins", given.bins(), 1, kMostBins);
  bins.range = std::min(kUsualRange * model.potential.sigma, half_the_box(model.atoms));
  if (given.has_range()) bins.range = given.range();
  expect_radius("rdf.range", bins.range, model);
  if (bins.every < 0) refuse("rdf.every: {} is negative", bins.every);
  if (bins.from_step < 0) refuse("rdf.from_step: {} is negative", bins.from_step);
  if (bins.from_step > 0 && bins.every == 0) refuse("rdf.from_step: needs rdf.every");
  if (bins.from_step > model.time.count)
    refuse("rdf.from_step: {} is past the last step, {}", bins.from_step, model.time.count);
  return bins;
}

edges::Settings read_pair_reduction(const v1::Problem& problem, const molecular::Problem& model) {
  const v1::Reduction& given = problem.reduction();
  const bool is_counted = is_counted_yet(problem.molecular_dynamics().atoms());
  edges::Settings settings = read_reduction(given, is_counted ? model.atoms.count : molecular::kMaxAtoms);
  if (given.partitioner() == v1::Reduction::PARTITIONER_UNSPECIFIED) settings.partitioner = edges::Partitioner::kBlocks;
  const double pairs = model.atoms.count * neighbours_within(model.atoms, model.reach(), model.atoms.density()) / 2;
  const bool lists_ends =
      settings.strategy != edges::Strategy::kGather || settings.partitioner == edges::Partitioner::kMetis;
  if (lists_ends && pairs > edges::kMaxEdges) {
    refuse("reduction: {:.3g} pairs are more than its limit of {}; use GATHER, with BLOCKS or COORDINATE", pairs,
           edges::kMaxEdges);
  }
  return settings;
}

}  // namespace

Spec interpret_molecular(const v1::Problem& problem) {
  const Dynamics& given = problem.molecular_dynamics();
  if (problem.has_grid()) refuse("grid: this kind of problem has atoms instead");
  molecular::Problem model{read_atoms(problem), read_fixed_steps(problem.time())};
  model.seed = problem.seed();
  model.unwrap = given.unwrap();
  try {
    read_potential(given, model);
    read_lists(given, model);
    if (given.has_thermostat()) model.thermostat = read_thermostat(given.thermostat(), model);
    model.rdf = read_radial_bins(given.rdf(), model);
  } catch (const Error& error) {
    refuse("molecular_dynamics.{}", error.what());
  }
  model.reduction = read_pair_reduction(problem, model);
  OutputPlan output = read_output(problem.output(), model.time);
  return {std::move(model), read_precision(problem.precision(), Precision::kFloat64), std::move(output)};
}

}  // namespace sim::spec
