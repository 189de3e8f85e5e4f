#pragma once

#include <mutex>

#include "kernels/core/file.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// The variants that tuning has chosen, in a file. Losing it costs only speed, so its faults are logged and not thrown.
/// Any thread may use it.
class TuningStore {
 public:
  using Choices = google::protobuf::RepeatedPtrField<v1::KernelChoice>;

  static constexpr int kMostChoices = 500;

  explicit TuningStore(fs::path file);

  [[nodiscard]] Choices all() const;
  /// Keeps those that are TUNED, without their trials, and drops the oldest past the limit.
  void remember(const Choices& choices);

 private:
  fs::path file_;
  mutable std::mutex mutex_;
  worker::v1::TuningFile contents_;  // guarded by mutex_
};

}  // namespace sim
