#pragma once

#include <optional>

#include "kernels/core/stopwatch.h"
#include "server/preview/previewer.h"
#include "server/worker/heartbeat.h"
#include "server/worker/series_table.h"

namespace sim {

/// Draws a running job for those who look at it, in a small share of its time. Borrows all that it is given.
class PreviewMaker {
 public:
  PreviewMaker(const v1::Problem& problem, const rpc::RemoteArrays& arrays, Heartbeat& heartbeat)
      : problem_(problem), arrays_(arrays), heartbeat_(heartbeat) {}

  [[nodiscard]] bool is_due() const;
  /// A failure to draw goes to those who look, and spares the job.
  void make(Instant now, const std::function<FieldSet()>& fields, const SeriesTable& series);

 private:
  const v1::Problem& problem_;
  const rpc::RemoteArrays& arrays_;
  Heartbeat& heartbeat_;
  std::optional<Previewer> previewer_;
  Stopwatch since_last_;
  double rest_seconds_ = 0;
};

}  // namespace sim
