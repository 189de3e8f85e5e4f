#include "server/worker/daemon_link.h"

#include <fcntl.h>
#include <grpc/grpc.h>
#include <grpcpp/create_channel_posix.h>

#include <thread>

#include "kernels/core/fail.h"
#include "proto/rpc/calls.h"
#include "proto/rpc/channel.h"
#include "sim/worker/v1/worker_service.grpc.pb.h"

namespace sim {
namespace {

using Stub = worker::v1::WorkerService::Stub;

rpc::Channel open_link(Descriptor connection, const std::string& server) {
  grpc_init();  // never undone: winding gRPC down can wait ten seconds for a poller
  if (!server.empty()) {
    ::fcntl(connection.get(), F_SETFL, 0);  // to wait for the login
    rpc::Login login;
    if (!login.ParseFromFileDescriptor(connection.get()) || !rpc::has_credentials(login))
      fail(Reason::kUnreachable, "the server was not told of this worker");
    return rpc::open_channel(rpc::Address(server), login);
  }
  grpc::ChannelArguments arguments = rpc::channel_arguments();
  // The kernel closes this connection if the daemon dies, and it could not be opened again after a timeout.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, std::numeric_limits<int>::max());
  return grpc::CreateCustomInsecureChannelFromFd("simserve", connection.release(), arguments);
}

}  // namespace

DaemonLink::DaemonLink(Descriptor connection, const std::string& server, std::string worker_id)
    : worker_id_(std::move(worker_id)),
      is_remote_(!server.empty()),
      channel_(open_link(std::move(connection), server)) {}

template <class Method, class Request>
auto DaemonLink::call(Method method, const Request& request) const {
  ++open_calls_;
  const std::unique_ptr<std::atomic<int>, void (*)(std::atomic<int>*)> closer(&open_calls_,
                                                                              [](std::atomic<int>* open) { --*open; });
  while (true) {
    try {
      return rpc::call(channel_, method, request);
    } catch (const Error& error) {
      // A report can be repeated, and the agent ends this process once it gives the daemon up. A lease that broke off
      // may still be given a job, unless its worker has ended.
      if (!is_remote_ || error.reason() != Reason::kUnreachable || std::is_same_v<Request, worker::v1::LeaseRequest>)
        throw;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

worker::v1::LeaseResponse DaemonLink::lease() const {
  worker::v1::LeaseRequest request;
  request.set_worker_id(worker_id_);
  return call(&Stub::Lease, request);
}

worker::v1::Receipt DaemonLink::send(const worker::v1::HeartbeatRequest& heartbeat) const {
  return call(&Stub::Heartbeat, heartbeat);
}

bool DaemonLink::send(const worker::v1::ReportSnapshotRequest& snapshot) const {
  return !call(&Stub::ReportSnapshot, snapshot).stop();
}

void DaemonLink::send(const worker::v1::ReportCheckpointRequest& checkpoint) const {
  call(&Stub::ReportCheckpoint, checkpoint);
}

void DaemonLink::send(const worker::v1::ReportOutcomeRequest& outcome) const { call(&Stub::ReportOutcome, outcome); }

}  // namespace sim
