#pragma once

// Only rank 0 has a connection to the worker. Any other that fails alone says why in a line of its standard error.

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <string>

#include "kernels/core/error.h"

namespace sim {

constexpr std::string_view kLastWordsMark = "simrank has failed with ";

inline std::string last_words(int rank, const Error& error) {
  std::string text =
      fmt::format("{}{} on rank {}: {}", kLastWordsMark, reason_name(error.reason()), rank, error.what());
  std::ranges::replace(text, '\n', ' ');
  return text + "\n";
}

/// The first in a launcher's output.
inline std::optional<Error> last_words_in(std::string_view output) {
  const std::size_t mark = output.find(kLastWordsMark);
  if (mark == std::string_view::npos) return std::nullopt;
  std::string_view line = output.substr(mark + kLastWordsMark.size());
  line = line.substr(0, line.find('\n'));
  const std::size_t space = line.find(' ');
  return Error(reason_named(line.substr(0, space)), std::string(line.substr(space + 1)));
}

}  // namespace sim
