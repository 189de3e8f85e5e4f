#pragma once

// How an Error crosses gRPC, and the settings that both ends of a connection must agree on.

#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/channel_arguments.h>

#include "kernels/core/error.h"

namespace grpc {
class ServerBuilder;
}

namespace sim::rpc {

constexpr int kKeepaliveMilliseconds = 20'000;
/// The metadata in which a worker's calls for arrays give its id.
constexpr const char* kWorkerKey = "sim-worker";

grpc::ChannelArguments channel_arguments();
void configure(grpc::ServerBuilder& builder);

/// The status for a failed handler. Its reason goes into the context's trailing metadata.
grpc::Status to_status(const Error& error, grpc::ServerContext& context);

/// Throws the Error that a failed call carried, or kUnreachable.
void check_status(const grpc::Status& status, const grpc::ClientContext& context);

/// Makes a unary call, and returns the response or throws as check_status does.
template <class Stub, class Request, class Response>
Response call(const std::shared_ptr<grpc::Channel>& channel,
              grpc::Status (Stub::*method)(grpc::ClientContext*, const Request&, Response*), const Request& request) {
  Stub stub(channel);
  grpc::ClientContext context;
  Response response;
  check_status((stub.*method)(&context, request, &response), context);
  return response;
}

}  // namespace sim::rpc
