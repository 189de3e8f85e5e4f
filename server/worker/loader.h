#pragma once

#include <functional>
#include <memory>

#include "kernels/device/devices.h"
#include "proto/spec/spec.h"
#include "server/runner/tuner.h"
#include "server/worker/daemon_link.h"

namespace sim {

/// Makes a leased job's solver, with the best kernels that are known. Borrows all that it is given.
class Loader {
 public:
  Loader(const DaemonLink& daemon, const DeviceInfo& device, const worker::v1::LeaseResponse& lease,
         const spec::Spec& spec);

  [[nodiscard]] std::unique_ptr<Solver> load();

  /// Once a solver has been loaded.
  [[nodiscard]] bool wants_tuning() const;
  /// No solver may be left, as there may not be memory for two.
  void tune(const std::function<bool()>& cancelled);

  [[nodiscard]] google::protobuf::RepeatedPtrField<v1::KernelChoice> choices() const;

 private:
  [[nodiscard]] std::unique_ptr<ArraySource> open(const StoredArray& array) const;

  const DaemonLink& daemon_;
  const DeviceInfo& device_;
  const worker::v1::LeaseResponse& lease_;
  const spec::Spec& spec_;
  Tuner tuner_;
  fs::path array_folder_;  // empty once it has failed
};

}  // namespace sim
