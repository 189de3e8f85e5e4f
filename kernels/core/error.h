#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace sim {

/// Why something failed. Each has a stable name in the API.
enum class Reason : std::uint8_t {
  kInvalidInput,
  kNotFound,
  kAlreadyExists,
  kWrongState,
  kNoSuchDevice,
  kOutOfMemory,
  kServerFull,
  kQuotaExceeded,
  kRateLimit,
  kDeadlinePassed,
  kFileError,
  kBlowUp,
  kStagnated,
  kDiverged,
  kIterationLimit,
  kTimeLimit,
  kDependencyFailed,
  kCancelled,
  kWorkerLost,
  kDeviceFault,
  kJudgeFault,
  kStorageFault,
  kDiskFull,
  kCorruptData,
  kUnauthenticated,
  kPermissionDenied,
  kUnreachable,
  kInternal,
};

/// The API's name for a reason, such as "INVALID_INPUT".
std::string_view reason_name(Reason reason);

/// The inverse of reason_name. A name from a newer server becomes kInternal.
Reason reason_named(std::string_view name);

/// Every expected failure. The message is written for the user and carries the values.
class Error : public std::runtime_error {
 public:
  Error(Reason reason, const std::string& message) : std::runtime_error(message), reason_(reason) {}

  [[nodiscard]] Reason reason() const { return reason_; }

 private:
  Reason reason_;
};

/// A kFileError that more room on the disk would mend.
class NoSpaceError : public Error {
 public:
  explicit NoSpaceError(const std::string& message) : Error(Reason::kFileError, message) {}
};

/// Any exception as an Error.
Error as_error(const std::exception& exception);

/// Returns `action()`, and puts "`place`: " before the message of any Error that it throws.
template <class Action>
decltype(auto) within(const std::string& place, const Action& action) {
  try {
    return action();
  } catch (const NoSpaceError& error) {
    throw NoSpaceError(place + ": " + error.what());
  } catch (const Error& error) {
    throw Error(error.reason(), place + ": " + error.what());
  }
}

}  // namespace sim
