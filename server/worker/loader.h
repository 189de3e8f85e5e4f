#pragma once

#include <functional>
#include <memory>

#include "kernels/device/devices.h"
#include "proto/spec/spec.h"
#include "server/runner/tuner.h"
#include "server/worker/daemon_link.h"

namespace sim {

/// Makes a leased job's solver, with the best kernels that are known, or starts its ranks. Borrows all that it is
/// given, and so does a solver of several ranks.
class Loader {
 public:
  Loader(const DaemonLink& daemon, const DeviceInfo& device, const worker::v1::LeaseResponse& lease,
         const spec::Spec& spec);

  /// Ranks call `tend` while they are waited for, and are given up if it throws.
  [[nodiscard]] std::unique_ptr<Solver> load(const std::function<void()>& tend = {});

  /// Once a solver has been loaded.
  [[nodiscard]] bool wants_tuning() const;
  /// No solver may be left, as there may not be memory for two.
  void tune(const std::function<bool()>& cancelled);

  [[nodiscard]] google::protobuf::RepeatedPtrField<v1::KernelChoice> choices() const;

 private:
  [[nodiscard]] std::unique_ptr<Solver> make(const std::function<void()>& tend) const;
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array) const;

  const DaemonLink& daemon_;
  const DeviceInfo& device_;
  const worker::v1::LeaseResponse& lease_;
  const spec::Spec& spec_;
  Tuner tuner_;
  fs::path array_folder_;  // empty once it has failed
};

}  // namespace sim
