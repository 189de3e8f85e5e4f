#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "server/runner/run_loop.h"

namespace sim::testing {

/// When a run reported what.
struct Recording {
  bool cancel = false;
  std::vector<double> fractions;
  std::vector<std::string> warnings;
  std::vector<std::int64_t> series_steps;
  std::map<std::string, std::vector<double>> series;
  std::vector<std::int64_t> snapshot_steps;
  std::vector<std::string> stages;
};

class RecordingSink : public RunSink, public Recording {
 public:
  RecordingSink() = default;
  RecordingSink(RecordingSink&& other) noexcept : RunSink(), Recording(std::move(other)) {}

  bool cancelled() override { return cancel; }
  bool pause(const Pause& /*pause*/) override { return true; }
  void progress(const RunProgress& progress) override { fractions.push_back(progress.fraction_done); }
  void warning(const std::string& text) override { warnings.push_back(text); }
  void series_row(Instant now, const std::vector<Scalar>& values) override {
    series_steps.push_back(now.step);
    series["time"].push_back(now.time);
    for (const auto& [name, value] : values) series[name].push_back(value);
  }
  void stage(const std::string& name, ArraySource& /*values*/) override { stages.push_back(name); }
  void snapshot(Instant now, FieldSet /*fields*/) override { snapshot_steps.push_back(now.step); }
};

}  // namespace sim::testing
