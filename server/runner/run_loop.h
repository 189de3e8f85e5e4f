#pragma once

#include <functional>
#include <string>
#include <vector>

#include "kernels/solver/output_plan.h"
#include "kernels/solver/solver.h"

namespace sim {

struct RunProgress {
  Instant now;
  double fraction_done = 0;
  double compute_seconds = 0;  ///< wall time inside Solver::advance, from step 0
  double updates_per_second = 0;
};

/// A run between two steps, before the output that is due there. It can be saved now, and restore()d later.
struct Pause {
  Instant now;
  bool at_fork = false;  ///< see Solver
  bool finished = false;
  std::function<SavedState()> save;  ///< copies nothing; the state is valid during the pause
};

/// What the run loop itself remembers.
struct LoopState {
  double compute_seconds = 0;
  std::size_t series_times_passed = 0;
  std::size_t snapshot_times_passed = 0;
  std::int64_t next_look = 0;
};

/// Receives what a run produces, on the run's thread. The run waits for each call.
class RunSink {
 public:
  RunSink() = default;
  RunSink(const RunSink&) = delete;
  RunSink& operator=(const RunSink&) = delete;
  virtual ~RunSink() = default;

  [[nodiscard]] virtual bool cancelled() = 0;
  /// Returns whether to go on. If not, the run ends there, with a last row of the series.
  [[nodiscard]] virtual bool pause(const Pause& pause) = 0;
  virtual void progress(const RunProgress& progress) = 0;
  virtual void warning(const std::string& text) = 0;
  virtual void series_row(Instant now, const std::vector<Scalar>& values) = 0;
  /// An intermediate array of the step that ends with the next snapshot.
  virtual void stage(const std::string& name, ArraySource& values) = 0;
  virtual void snapshot(Instant now, FieldSet fields) = 0;
  /// Whether it wants the call below at this pause, which changes nothing of the run.
  [[nodiscard]] virtual bool wants_preview() { return false; }
  virtual void preview(Instant /*now*/, const std::function<FieldSet()>& /*fields*/) {}
};

/// Puts a new solver into a saved state, and returns the rest of it, for run(). Throws kCorruptData.
LoopState restore(Solver& solver, SavedState saved);

/// Drives a solver to its end, and returns the last progress. Throws kCancelled if the sink asks, and kBlowUp if a
/// field is no longer finite.
RunProgress run(Solver& solver, const OutputPlan& plan, RunSink& sink, const LoopState& state = {});

}  // namespace sim
