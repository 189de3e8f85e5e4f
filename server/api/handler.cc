#include "server/api/handler.h"

#include "server/api/authentication.h"
#include "server/api/failures.h"
#include "server/remote/hosts.h"

namespace sim {

grpc::Status handle(grpc::ServerContext* context, const std::function<void()>& body) {
  try {
    body();
    return grpc::Status::OK;
  } catch (const std::exception& exception) {
    return rpc::to_status(end_call(exception, context->peer()), *context);
  }
}

grpc::Status handle(grpc::ServerContext* context, const Parts& parts, const std::function<void(const Caller&)>& body) {
  return handle(context, [&] {
    const Caller caller = authenticate(parts.users, *context);
    const Activity::Call call(parts.activity);
    body(caller);
  });
}

grpc::Status handle_worker(grpc::ServerContext* context, const Parts& parts, bool is_local,
                           const std::string& worker_id, const std::function<void()>& body) {
  return handle(context, [&] {
    if (!is_local) parts.hosts.expect_worker(authenticate(parts.worker_tokens, *context), worker_id);
    body();
  });
}

}  // namespace sim
