#pragma once

#include <algorithm>
#include <cstdint>
#include <string>

#include "kernels/core/fail.h"
#include "kernels/core/parse_number.h"
#include "kernels/core/text.h"

namespace sim {

/// A page ends once it has this much, well under gRPC's limit of a message.
constexpr std::size_t kMostPageBytes = 2 << 20;

/// One that is a number. 0 for the first page.
inline std::int64_t read_page_token(const std::string& token) {
  const std::optional<std::int64_t> after = token.empty() ? 0 : parse_number<std::int64_t>(token);
  if (!after) refuse("page_token: {} did not come from this call", quote(token));
  return *after;
}

/// The size of a page, from a request's page_size.
inline int page_size(int requested) {
  if (requested < 0) refuse("page_size: {} is negative", requested);
  return requested == 0 ? 50 : std::min(requested, 500);
}

}  // namespace sim
