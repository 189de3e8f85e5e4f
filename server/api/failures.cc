#include "server/api/failures.h"

#include <spdlog/spdlog.h>

#include <cerrno>
#include <system_error>

#include "kernels/core/text.h"

namespace sim {
namespace {

bool is_lack_of_space(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const std::system_error*>(&exception))
    return error->code().value() == ENOSPC || error->code().value() == EDQUOT;
  return dynamic_cast<const NoSpaceError*>(&exception) != nullptr;
}

spdlog::level::level_enum level_of(Reason reason) {
  if (reason == Reason::kStorageFault || reason == Reason::kDiskFull || reason == Reason::kInternal)
    return spdlog::level::err;
  const bool denied = reason == Reason::kUnauthenticated || reason == Reason::kPermissionDenied;
  return denied ? spdlog::level::info : spdlog::level::debug;
}

}  // namespace

Error as_server_error(const std::exception& exception) {
  Error error = as_error(exception);
  if (is_lack_of_space(exception))
    return {Reason::kDiskFull, std::string("the server's disk is full: ") + error.what()};
  if (error.reason() != Reason::kFileError) return error;
  return {Reason::kStorageFault, std::string("on the server: ") + error.what()};
}

Error end_call(const std::exception& exception, const std::string& peer) {
  Error error = as_server_error(exception);
  spdlog::log(level_of(error.reason()), "a call from {} ended with {}: {}", printable(peer),
              reason_name(error.reason()), printable(error.what()));
  return error;
}

}  // namespace sim
