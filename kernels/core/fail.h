#pragma once

// Apart from error.h because nvcc cannot compile fmt.

#include <fmt/format.h>

#include <utility>

#include "kernels/core/error.h"

namespace sim {

template <class... Values>
[[noreturn]] void fail(Reason reason, fmt::format_string<Values...> format, Values&&... values) {
  throw Error(reason, fmt::format(format, std::forward<Values>(values)...));
}

/// Fails because of what the user gave.
template <class... Values>
[[noreturn]] void refuse(fmt::format_string<Values...> format, Values&&... values) {
  fail(Reason::kInvalidInput, format, std::forward<Values>(values)...);
}

}  // namespace sim
