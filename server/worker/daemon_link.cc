#include "server/worker/daemon_link.h"

#include <grpcpp/create_channel_posix.h>

#include "proto/rpc/calls.h"
#include "sim/worker/v1/worker_service.grpc.pb.h"

namespace sim {
namespace {

using Stub = worker::v1::WorkerService::Stub;

std::shared_ptr<grpc::Channel> open_channel(Descriptor connection) {
  grpc::ChannelArguments arguments = rpc::channel_arguments();
  // The kernel closes this connection if the daemon dies, and it could not be opened again after a timeout.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, std::numeric_limits<int>::max());
  return grpc::CreateCustomInsecureChannelFromFd("simserve", connection.release(), arguments);
}

}  // namespace

DaemonLink::DaemonLink(Descriptor connection) : channel_(open_channel(std::move(connection))), arrays_(channel_) {}

worker::v1::LeaseResponse DaemonLink::lease(const std::string& worker_id) const {
  worker::v1::LeaseRequest request;
  request.set_worker_id(worker_id);
  return rpc::call(channel_, &Stub::Lease, request);
}

bool DaemonLink::send(const worker::v1::HeartbeatRequest& heartbeat) const {
  return !rpc::call(channel_, &Stub::Heartbeat, heartbeat).stop();
}

bool DaemonLink::send(const worker::v1::ReportSnapshotRequest& snapshot) const {
  return !rpc::call(channel_, &Stub::ReportSnapshot, snapshot).stop();
}

void DaemonLink::send(const worker::v1::ReportOutcomeRequest& outcome) const {
  rpc::call(channel_, &Stub::ReportOutcome, outcome);
}

}  // namespace sim
