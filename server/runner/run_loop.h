#pragma once

#include <string>
#include <vector>

#include "kernels/solver/output_plan.h"
#include "kernels/solver/solver.h"

namespace sim {

struct RunProgress {
  Instant now;
  double fraction_done = 0;
  double compute_seconds = 0;  ///< wall time inside Solver::advance
  double updates_per_second = 0;
};

/// Receives what a run produces, on the run's thread. The run waits for each call.
class RunSink {
 public:
  RunSink() = default;
  RunSink(const RunSink&) = delete;
  RunSink& operator=(const RunSink&) = delete;
  virtual ~RunSink() = default;

  [[nodiscard]] virtual bool cancelled() = 0;
  virtual void progress(const RunProgress& progress) = 0;
  virtual void warning(const std::string& text) = 0;
  virtual void series_row(Instant now, const std::vector<Scalar>& values) = 0;
  virtual void snapshot(Instant now, const FieldSet& fields) = 0;
};

/// Drives a solver to its end, and returns the last progress. Throws kCancelled if the sink asks, and kBlowUp if a
/// field is no longer finite.
RunProgress run(Solver& solver, const OutputPlan& plan, RunSink& sink);

}  // namespace sim
