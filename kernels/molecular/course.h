#pragma once

// The host's part of a run, which is the same for every device and precision.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/molecular/start.h"
#include "kernels/molecular/totals.h"

namespace sim::molecular {

/// When the lists are built. Borrows the problem.
class ListClock {
 public:
  explicit ListClock(const Problem& problem) : problem_(problem) {}

  /// The last step that is worth queueing after `step` before looking at the alarm.
  [[nodiscard]] std::int64_t next_look(std::int64_t step) const;
  /// Whether the lists must be built before the forces of `step`, whose drift has left this alarm.
  bool is_due(std::int64_t step, const Alarm& alarm);
  void note_build(std::int64_t step, double seconds);

  /// Once, if pairs may have been missed.
  std::optional<std::string> take_warning();
  [[nodiscard]] std::vector<Scalar> metrics() const;
  void keep(Archive& archive);

 private:
  const Problem& problem_;
  std::int64_t built_at_ = 0;
  std::int64_t last_interval_ = 0;
  std::int64_t builds_ = 0;
  double seconds_ = 0;
  double first_seconds_ = 0;
  std::int64_t first_stale_step_ = 0;
  bool warned_ = false;
};

/// Turns totals into the series, and watches the energy. Borrows the problem.
class Thermodynamics {
 public:
  Thermodynamics(const Problem& problem, Precision precision, const Totals& at_start);

  Observation observe(const Totals& totals, Instant now);
  [[nodiscard]] std::vector<Scalar> metrics(const Totals& totals) const;
  void keep(Archive& archive);

 private:
  [[nodiscard]] double potential_energy(const Totals& totals) const;
  [[nodiscard]] double kinetic_energy(const Totals& totals) const;

  const Problem& problem_;
  double first_energy_;
  double energy_scale_;
  std::vector<std::string> doubts_;  // about the start
  bool warned_ = false;
};

/// The mean of the samples of the radial distribution function. Borrows the problem.
class RadialSamples {
 public:
  explicit RadialSamples(const Problem& problem) : problem_(problem), pairs_(problem.rdf.count) {}

  /// The first step from this one on that is sampled.
  [[nodiscard]] std::int64_t next_from(std::int64_t step) const;
  [[nodiscard]] bool empty() const { return samples_ == 0; }
  void add(const std::vector<double>& pairs_in_bins);
  [[nodiscard]] std::vector<double> function() const;
  void keep(Archive& archive);

 private:
  const Problem& problem_;
  std::vector<double> pairs_;
  std::int64_t samples_ = 0;
};

[[noreturn]] void fail_for_runaway(const Problem& problem, std::int64_t id, std::int64_t step);

}  // namespace sim::molecular
