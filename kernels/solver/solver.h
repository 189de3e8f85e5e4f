#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/error.h"
#include "kernels/field/array.h"
#include "kernels/field/summary.h"
#include "kernels/solver/archive.h"

namespace sim {

struct Instant {
  std::int64_t step = 0;
  double time = 0;
};

/// Where to pause: at `step`, or at the first step that reaches `time`, whichever comes first.
struct Bound {
  std::int64_t step = std::numeric_limits<std::int64_t>::max();
  double time = std::numeric_limits<double>::infinity();
  bool fork = false;  ///< also on coming to Solver::at_fork()
};

struct Scalar {
  std::string name;
  double value = 0;
};

struct FieldSummary {
  std::string name;
  Shape shape;  ///< empty if the place of a NaN would say nothing
  Summary summary;
};

/// What a solver sees in its present state.
struct Observation {
  std::vector<FieldSummary> fields;   ///< the run fails if one is not finite
  std::vector<Scalar> series;         ///< the same names in the same order every time
  std::vector<std::string> warnings;  ///< each is given once
};

/// A simulation in progress, as the run loop drives it. One thread at a time. Discard it after any exception.
class Solver {
 public:
  Solver() = default;
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;
  virtual ~Solver() = default;

  /// Steps up to the bound or the end, and waits for the device. How a run is split into calls changes no bit
  /// of its fields.
  virtual void advance(Bound bound) = 0;

  [[nodiscard]] virtual Instant now() const = 0;
  /// Whether now() is at or past `time`, but for rounding.
  [[nodiscard]] virtual bool reached(double time) const = 0;
  [[nodiscard]] virtual bool finished() const = 0;
  /// Why it has finished without its answer, if so. Its fields and metrics are still worth keeping.
  [[nodiscard]] virtual std::optional<Error> failure() const { return std::nullopt; }
  /// Whether this is the last state that a run with a later end would share: the end, or the step before one that
  /// is shortened to reach it.
  [[nodiscard]] virtual bool at_fork() const { return false; }
  /// From 0 to 1.
  [[nodiscard]] virtual double fraction_done() const = 0;

  /// advance() is fastest over a multiple of this many steps.
  [[nodiscard]] virtual int steps_per_pass() const = 0;
  /// The work of one step, which rates are given in.
  [[nodiscard]] virtual double updates_per_step() const = 0;
  /// Roughly how many updates of a stencil one of those costs.
  [[nodiscard]] virtual double effort_per_update() const { return 1; }

  [[nodiscard]] virtual Observation observe() = 0;
  /// The next step at which the solver wants to be observed, even if no output is due.
  [[nodiscard]] virtual std::int64_t next_look() const { return Bound().step; }
  /// What it has to say of the run so far, beside its series.
  [[nodiscard]] virtual std::vector<Scalar> metrics() const { return {}; }
  /// The result fields. They read the solver's memory, and are valid until the next advance().
  [[nodiscard]] virtual FieldSet fields() = 0;
  /// What to change when a field is no longer finite.
  [[nodiscard]] virtual std::string blow_up_advice() const = 0;

  /// Saves the state of a run that has not finished, or is at_fork(); its arrays are valid until the next advance().
  /// Or restores that into a new solver of the problem, which may end later, and which then gives the same bits.
  virtual void keep(Archive& archive) = 0;
};

}  // namespace sim
