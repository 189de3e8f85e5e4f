#pragma once

#include <memory>
#include <string>

#include "kernels/core/file.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// A worker's calls to its daemon. Any thread may make them. They throw kUnreachable once the daemon has gone.
class DaemonLink {
 public:
  explicit DaemonLink(Descriptor connection);

  [[nodiscard]] const rpc::RemoteArrays& arrays() const { return arrays_; }

  /// Has no attempt if no job came.
  [[nodiscard]] worker::v1::LeaseResponse lease(const std::string& worker_id) const;

  /// These two return whether the attempt is still wanted.
  [[nodiscard]] bool send(const worker::v1::HeartbeatRequest& heartbeat) const;
  [[nodiscard]] bool send(const worker::v1::ReportSnapshotRequest& snapshot) const;
  void send(const worker::v1::ReportOutcomeRequest& outcome) const;

 private:
  std::shared_ptr<grpc::Channel> channel_;
  rpc::RemoteArrays arrays_;
};

}  // namespace sim
