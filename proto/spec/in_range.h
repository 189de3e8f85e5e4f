#pragma once

#include <string_view>

#include "kernels/core/fail.h"

namespace sim::spec {

/// The value of the field with this path, which is refused outside the bounds.
template <class Number>
Number in_range(std::string_view path, Number value, auto least, auto most) {
  if (value < least || value > most) refuse("{}: must be from {} to {}, not {}", path, least, most, value);
  return value;
}

}  // namespace sim::spec
