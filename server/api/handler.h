#pragma once

#include <functional>

#include "proto/rpc/calls.h"
#include "server/access/caller.h"
#include "server/access/users.h"
#include "server/api/services.h"

namespace sim {

/// Runs the body of an RPC, and turns what it throws into a status.
grpc::Status handle(grpc::ServerContext* context, const std::function<void()>& body);

/// The same for a client's call, which needs credentials, and keeps the daemon from leaving as idle.
grpc::Status handle(grpc::ServerContext* context, const Parts& parts, const std::function<void(const Caller&)>& body);

/// The same for a worker's call. Unless it came on a private connection, it needs the token of that worker's host.
grpc::Status handle_worker(grpc::ServerContext* context, const Parts& parts, bool is_local,
                           const std::string& worker_id, const std::function<void()>& body);

/// A stream's Read and Write, which fail once the caller's credentials are revoked.
template <class Message>
auto reading_for(const Caller& caller, const Parts& parts, grpc::ServerReader<Message>* reader) {
  return [&caller, &parts, reader](Message& next) {
    const bool more = reader->Read(&next);
    parts.users.expect_not_revoked(caller);
    return more;
  };
}

template <class Message>
auto writing_for(const Caller& caller, const Parts& parts, grpc::ServerWriter<Message>* writer) {
  return [&caller, &parts, writer](const Message& next) {
    parts.users.expect_not_revoked(caller);
    return writer->Write(next);
  };
}

}  // namespace sim
