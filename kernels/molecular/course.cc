#include "kernels/molecular/course.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/core/fail.h"
#include "kernels/molecular/potential.h"

namespace sim::molecular {
namespace {

constexpr std::int64_t kLongestBatch = 64;
constexpr double kNoticedDrift = 0.1;        // of ε and the first kinetic energy
constexpr double kLargestFloat32Box = 2000;  // in σ; coordinates are then rounded by 1e-4 σ

std::vector<std::string> doubts_about(const Problem& problem, Precision precision, double temperature) {
  std::vector<std::string> doubts;
  if (precision == Precision::kFloat32 &&
      std::ranges::max(problem.atoms.box) > kLargestFloat32Box * problem.potential.sigma) {
    doubts.push_back(fmt::format(
        "float32 rounds positions by over 1e-4 sigma in a box of more than {} sigma; use FLOAT64", kLargestFloat32Box));
  }
  // Velocities in LAMMPS's units real make it 2390 times too low, and in its units metal 9650 times too high.
  const double reduced = temperature / problem.potential.epsilon;
  const bool is_odd = reduced > 0 && (reduced < 5e-3 || reduced > 200);
  if (is_odd && problem.potential.sigma != 1 && std::holds_alternative<Arrays>(problem.atoms.source)) {
    doubts.push_back(
        fmt::format("the velocities give a temperature of {:.3g} times epsilon; check their units, in which energy "
                    "must be mass times speed squared, as it is not in LAMMPS's units real and metal",
                    reduced));
  }
  return doubts;
}

}  // namespace

// Steps that are queued past a halt are wasted, and each look leaves the GPU idle, so it aims just short of the next.
std::int64_t ListClock::next_look(std::int64_t step) const {
  if (const std::int64_t every = problem_.rebuild_every; every > 0)
    return std::min(step + every - step % every, step + kLongestBatch);
  const std::int64_t age = step - built_at_;
  return step +
         std::clamp<std::int64_t>(std::max(last_interval_ - last_interval_ / 8 - age, age / 16), 1, kLongestBatch);
}

bool ListClock::is_due(std::int64_t step, const Alarm& alarm) {
  if (problem_.rebuild_every == 0) return alarm.halt_step == step;
  const bool due = step % problem_.rebuild_every == 0;
  if (first_stale_step_ == 0 && alarm.stale_step <= (due ? step - 1 : step)) first_stale_step_ = alarm.stale_step;
  return due;
}

void ListClock::note_build(std::int64_t step, double seconds) {
  last_interval_ = step - std::exchange(built_at_, step);
  if (builds_++ == 0) first_seconds_ = seconds;
  seconds_ += seconds;
}

std::optional<std::string> ListClock::take_warning() {
  if (first_stale_step_ == 0 || std::exchange(warned_, true)) return std::nullopt;
  return fmt::format(
      "at step {} an atom had moved more than half the skin, so the lists may have missed pairs; make "
      "molecular_dynamics.rebuild_every smaller or leave it out, or widen the skin",
      first_stale_step_);
}

std::vector<Scalar> ListClock::metrics() const {
  return {{"list_builds", static_cast<double>(builds_)},
          {"list_seconds", seconds_},
          {"first_list_seconds", first_seconds_}};
}

void ListClock::keep(Archive& archive) {
  archive.keep("lists.built_at", built_at_);
  archive.keep("lists.builds", builds_);
  archive.keep("lists.seconds", seconds_);
  archive.keep("lists.first_seconds", first_seconds_);
  archive.keep("lists.first_stale_step", first_stale_step_);
  archive.keep("lists.warned", warned_);
}

Thermodynamics::Thermodynamics(const Problem& problem, Precision precision, const Totals& at_start)
    : problem_(problem),
      first_energy_(potential_energy(at_start) + kinetic_energy(at_start)),
      energy_scale_(problem.potential.epsilon + kinetic_energy(at_start) + std::max(potential_energy(at_start), 0.0)),
      doubts_(doubts_about(problem, precision, kinetic_energy(at_start) * 2 / 3)) {}

double Thermodynamics::potential_energy(const Totals& totals) const {
  return (problem_.potential.epsilon * totals.pair_energy / 2 + tail_of(problem_).energy) / problem_.atoms.count;
}

double Thermodynamics::kinetic_energy(const Totals& totals) const {
  return problem_.mass * totals.squared_speed / 2 / problem_.atoms.count;
}

Observation Thermodynamics::observe(const Totals& totals, Instant now) {
  const double atoms = problem_.atoms.count;
  // A thermostat also heats the motion of the whole, which the 3N - 3 degrees of freedom leave out.
  const double of_the_whole = problem_.thermostat ? Vector<double>::of(totals.velocity).squared() / atoms : 0;
  const double twice_kinetic = problem_.mass * (totals.squared_speed - of_the_whole);
  const double virial = problem_.potential.epsilon * totals.virial / 2;
  const double energy = potential_energy(totals) + kinetic_energy(totals);
  Observation observation;
  observation.series = {
      {"temperature", atoms > 1 ? twice_kinetic / (3 * atoms - 3) : 0},
      {"potential_energy", potential_energy(totals)},
      {"total_energy", energy},
      {"pressure", (twice_kinetic + virial) / (3 * problem_.atoms.volume()) + tail_of(problem_).pressure}};
  observation.fields = {{"the energy", {}, Summary::of(energy + virial, 0)}};
  observation.warnings = std::exchange(doubts_, {});
  const bool has_drifted = !problem_.thermostat && std::abs(energy - first_energy_) > kNoticedDrift * energy_scale_;
  if (has_drifted && !std::exchange(warned_, true)) {
    observation.warnings.push_back(
        fmt::format("the total energy is not conserved: it went from {:.4g} to {:.4g} an atom by step {}; use a "
                    "smaller time.step{}",
                    first_energy_, energy, now.step,
                    problem_.potential.ending == Ending::kForceShifted ? "" : ", or the potential FORCE_SHIFTED"));
  }
  return observation;
}

std::vector<Scalar> Thermodynamics::metrics(const Totals& totals) const {
  const double unit = problem_.potential.epsilon / 2;
  return {{"atoms", static_cast<double>(problem_.atoms.count)},
          {"pair_energy", unit * totals.pair_energy},
          {"virial", unit * totals.virial},
          {"tail_energy", tail_of(problem_).energy}};
}

void Thermodynamics::keep(Archive& archive) {
  archive.keep("energy.warned", warned_);
  if (archive.restoring()) doubts_.clear();  // which the checkpoint has
}

std::int64_t RadialSamples::next_from(std::int64_t step) const {
  const RadialBins& bins = problem_.rdf;
  if (bins.every == 0) return Bound().step;
  return bins.from_step + divide_up(std::max<std::int64_t>(step - bins.from_step, 0), bins.every) * bins.every;
}

void RadialSamples::add(const std::vector<double>& pairs_in_bins) {
  std::ranges::transform(pairs_, pairs_in_bins, pairs_.begin(), std::plus());
  ++samples_;
}

// Relative to an ideal gas of as many atoms.
std::vector<double> RadialSamples::function() const {
  const Atoms& atoms = problem_.atoms;
  const double ideal = static_cast<double>(samples_) * atoms.density() * std::max(atoms.count - 1, 1) / 2;
  std::vector<double> values = pairs_;
  for (int bin = 0; double& value : values) value /= ideal * problem_.rdf.volume_of(bin++);
  return values;
}

void RadialSamples::keep(Archive& archive) {
  archive.keep("rdf.pairs", pairs_);
  archive.keep("rdf.samples", samples_);
}

void fail_for_runaway(const Problem& problem, std::int64_t id, std::int64_t step) {
  fail(Reason::kBlowUp,
       "atom {} has run away at step {}, time {:g}: it would move further than sigma, {:g}, in one step; use a "
       "time.step smaller than {:g}, or start with the atoms slower or further apart",
       id, step, problem.time.time_at(step), problem.potential.sigma, problem.time.step);
}

}  // namespace sim::molecular
