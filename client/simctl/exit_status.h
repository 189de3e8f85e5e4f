#pragma once

#include <cstdint>

#include "kernels/core/error.h"
#include "sim/v1/job.pb.h"

namespace sim::simctl {

enum class Exit : std::uint8_t {
  kDone = 0,
  kMismatch = 1,
  kBadInput = 2,
  kJobFailed = 3,
  kUnreachable = 4,    ///< or access is denied
  kInterrupted = 130,  ///< as a shell reports Ctrl-C
};

inline Exit exit_for(Reason reason) {
  switch (reason) {
    case Reason::kInvalidInput:
    case Reason::kNotFound:
    case Reason::kAlreadyExists:
    case Reason::kWrongState:
    case Reason::kNoSuchDevice:
    case Reason::kOutOfMemory:
    case Reason::kServerFull:
    case Reason::kQuotaExceeded:
    case Reason::kRateLimit:
    case Reason::kDeadlinePassed:
    case Reason::kFileError: return Exit::kBadInput;
    case Reason::kUnauthenticated:
    case Reason::kPermissionDenied:
    case Reason::kUnreachable: return Exit::kUnreachable;
    default: return Exit::kJobFailed;
  }
}

/// For a finished job.
inline Exit exit_for(const v1::Job& job) {
  if (job.state() == v1::Job::SUCCEEDED) return job.verdict() == v1::Job::MISMATCH ? Exit::kMismatch : Exit::kDone;
  const Reason reason = reason_named(job.error().reason());
  return job.has_error() && reason != Reason::kQuotaExceeded ? exit_for(reason) : Exit::kJobFailed;
}

}  // namespace sim::simctl
