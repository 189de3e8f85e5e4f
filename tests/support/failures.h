#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <string>

#include "kernels/core/error.h"

namespace sim::testing {

/// "REASON: message" for the Error that `action` throws, or "no error".
inline std::string failure_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return std::string(reason_name(error.reason())) + ": " + error.what();
  }
  return "no error";
}

/// Matches text that has every one of the parts.
template <class... Parts>
auto mentions(const Parts&... parts) {
  return ::testing::AllOf(::testing::HasSubstr(parts)...);
}

}  // namespace sim::testing
