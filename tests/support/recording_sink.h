#pragma once

#include <string>
#include <vector>

#include "server/runner/run_loop.h"

namespace sim::testing {

/// Notes when a run reported what.
class RecordingSink : public RunSink {
 public:
  bool cancelled() override { return cancel; }
  void progress(const RunProgress& progress) override { fractions.push_back(progress.fraction_done); }
  void warning(const std::string& text) override { warnings.push_back(text); }
  void series_row(Instant now, const std::vector<Scalar>& /*values*/) override { series_steps.push_back(now.step); }
  void snapshot(Instant now, const FieldSet& /*fields*/) override { snapshot_steps.push_back(now.step); }

  bool cancel = false;
  std::vector<double> fractions;
  std::vector<std::string> warnings;
  std::vector<std::int64_t> series_steps;
  std::vector<std::int64_t> snapshot_steps;
};

}  // namespace sim::testing
