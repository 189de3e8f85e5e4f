#include "kernels/core/error.h"

#include <algorithm>
#include <array>
#include <filesystem>
#include <new>

namespace sim {
namespace {

// In the order of Reason.
constexpr auto kNames = std::to_array<std::string_view>(
    {"INVALID_INPUT",   "NOT_FOUND",         "ALREADY_EXISTS",  "WRONG_STATE",     "NO_SUCH_DEVICE",    "OUT_OF_MEMORY",
     "SERVER_FULL",     "QUOTA_EXCEEDED",    "RATE_LIMIT",      "DEADLINE_PASSED", "FILE_ERROR",        "BLOW_UP",
     "STAGNATED",       "DIVERGED",          "ITERATION_LIMIT", "TIME_LIMIT",      "DEPENDENCY_FAILED", "CANCELLED",
     "WORKER_LOST",     "DEVICE_FAULT",      "JUDGE_FAULT",     "STORAGE_FAULT",   "DISK_FULL",         "CORRUPT_DATA",
     "UNAUTHENTICATED", "PERMISSION_DENIED", "UNREACHABLE",     "INTERNAL"});
static_assert(kNames.size() == static_cast<std::size_t>(Reason::kInternal) + 1);

}  // namespace

std::string_view reason_name(Reason reason) { return kNames.at(static_cast<std::size_t>(reason)); }

Reason reason_named(std::string_view name) {
  const auto* found = std::ranges::find(kNames, name);
  return found == kNames.end() ? Reason::kInternal : static_cast<Reason>(found - kNames.begin());
}

Error as_error(const std::exception& exception) {
  if (const auto* error = dynamic_cast<const Error*>(&exception)) return *error;
  if (const auto* error = dynamic_cast<const std::filesystem::filesystem_error*>(&exception)) {
    return {Reason::kFileError, error->path1().string() + ": " + error->code().message()};
  }
  if (dynamic_cast<const std::bad_alloc*>(&exception) != nullptr) return {Reason::kOutOfMemory, "out of memory"};
  return {Reason::kInternal, exception.what()};
}

}  // namespace sim
