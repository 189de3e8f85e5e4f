#pragma once

#include <atomic>
#include <string>

#include "kernels/core/file.h"
#include "proto/rpc/remote_arrays.h"
#include "sim/worker/v1/worker_service.pb.h"

namespace sim {

/// A worker's calls to its daemon. Any thread may make them. They throw kUnreachable once the daemon has gone, but
/// from another host, reports outlast a broken connection.
class DaemonLink {
 public:
  /// Without a `server`, the connection is to the daemon. With one, it brings the login for dialling there.
  DaemonLink(Descriptor connection, const std::string& server, std::string worker_id);

  [[nodiscard]] bool is_remote() const { return is_remote_; }
  [[nodiscard]] const std::string& worker_id() const { return worker_id_; }
  [[nodiscard]] const rpc::RemoteArrays& arrays() const { return arrays_; }
  /// Whether one of the calls below is open, so that it is not the worker that is slow.
  [[nodiscard]] bool is_waiting() const { return open_calls_ > 0; }

  /// Has no attempt if no job came.
  [[nodiscard]] worker::v1::LeaseResponse lease() const;

  [[nodiscard]] worker::v1::Receipt send(const worker::v1::HeartbeatRequest& heartbeat) const;
  /// Returns whether the attempt is still wanted.
  [[nodiscard]] bool send(const worker::v1::ReportSnapshotRequest& snapshot) const;
  void send(const worker::v1::ReportCheckpointRequest& checkpoint) const;
  void send(const worker::v1::ReportOutcomeRequest& outcome) const;

 private:
  template <class Method, class Request>
  auto call(Method method, const Request& request) const;

  std::string worker_id_;
  bool is_remote_;
  rpc::Channel channel_;
  rpc::Connection connection_{[this] { return channel_; }};
  rpc::RemoteArrays arrays_{connection_, worker_id_};
  mutable std::atomic<int> open_calls_ = 0;
};

}  // namespace sim
