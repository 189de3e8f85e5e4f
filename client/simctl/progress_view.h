#pragma once

#include <string>

#include "client/client.h"
#include "client/simctl/console.h"
#include "kernels/core/stopwatch.h"

namespace sim::simctl {

/// Tells the user how a job or group is getting on: with a bar on a terminal, and otherwise with a line now and then.
class ProgressView {
 public:
  /// Without `show_progress`, it gives only what the user must know: why the job waits, and its warnings.
  ProgressView(Console& console, bool show_progress) : console_(console), show_progress_(show_progress) {}

  void update(const v1::WatchJobResponse& event);

 private:
  void update(const v1::Job& job);
  void update(const v1::Progress& progress);
  void show(double fraction_done, const std::string& text, bool has_begun);

  Console& console_;
  bool show_progress_;
  v1::Job shown_;
  int snapshots_ = 0;
  Stopwatch since_start_;
  double next_line_seconds_ = 0;
};

/// Shows its events until it has finished.
v1::Job await_job(const client::Client& server, const std::string& id, ProgressView& view);

/// "42%  step 540  68.1 G updates/s  3.2 s left".
std::string describe_progress(const v1::Progress& progress);

}  // namespace sim::simctl
