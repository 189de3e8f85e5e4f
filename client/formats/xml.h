#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "kernels/core/text.h"

namespace sim::client {

/// For an element or an attribute. XML has no way to write most control characters, or U+FFFE and U+FFFF.
inline std::string xml_text(std::string_view text) {
  std::string escaped = printable(as_utf8(text));
  for (const auto& [raw, safe] : {std::pair{"&", "&amp;"},
                                  {"<", "&lt;"},
                                  {">", "&gt;"},
                                  {"\"", "&quot;"},
                                  {"\uFFFE", "\uFFFD"},
                                  {"\uFFFF", "\uFFFD"}}) {
    for (std::size_t at = 0; (at = escaped.find(raw, at)) != std::string::npos; ++at)
      escaped.replace(at, std::string_view(raw).size(), safe);
  }
  return escaped;
}

}  // namespace sim::client
