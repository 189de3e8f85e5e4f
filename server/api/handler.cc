#include "server/api/handler.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim {

Error as_server_error(const std::exception& exception) {
  Error error = as_error(exception);
  if (error.reason() != Reason::kFileError) return error;
  return {Reason::kStorageFault, std::string("on the server: ") + error.what()};
}

grpc::Status handle(grpc::ServerContext* context, const std::function<void()>& body) {
  try {
    body();
    return grpc::Status::OK;
  } catch (const std::exception& exception) {
    const Error error = as_server_error(exception);
    if (error.reason() == Reason::kStorageFault || error.reason() == Reason::kInternal)
      spdlog::error(printable(error.what()));
    return rpc::to_status(error, *context);
  }
}

grpc::Status handle(grpc::ServerContext* context, Activity& activity, const std::function<void()>& body) {
  const Activity::Call call(activity);
  return handle(context, body);
}

int page_size(int requested) {
  if (requested < 0) refuse("page_size: {} is negative", requested);
  return requested == 0 ? 50 : std::min(requested, 500);
}

}  // namespace sim
