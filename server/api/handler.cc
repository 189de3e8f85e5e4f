#include "server/api/handler.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim {
namespace {

bool is_lack_of_space(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const std::system_error*>(&exception))
    return error->code().value() == ENOSPC || error->code().value() == EDQUOT;
  return dynamic_cast<const NoSpaceError*>(&exception) != nullptr;
}

bool is_servers_fault(Reason reason) {
  return reason == Reason::kStorageFault || reason == Reason::kDiskFull || reason == Reason::kInternal;
}

}  // namespace

Error as_server_error(const std::exception& exception) {
  Error error = as_error(exception);
  if (is_lack_of_space(exception))
    return {Reason::kDiskFull, std::string("the server's disk is full: ") + error.what()};
  if (error.reason() != Reason::kFileError) return error;
  return {Reason::kStorageFault, std::string("on the server: ") + error.what()};
}

grpc::Status handle(grpc::ServerContext* context, const std::function<void()>& body) {
  try {
    body();
    return grpc::Status::OK;
  } catch (const std::exception& exception) {
    const Error error = as_server_error(exception);
    spdlog::log(is_servers_fault(error.reason()) ? spdlog::level::err : spdlog::level::debug,
                "a call ended with {}: {}", reason_name(error.reason()), printable(error.what()));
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
