#pragma once

#include <string>

namespace sim::testing {

/// The step that a refusal offers, as it is typed there.
inline std::string largest_step_in(const std::string& refusal) {
  const std::string lead = "the largest valid step is ";
  return refusal.substr(refusal.rfind(lead) + lead.size());
}

}  // namespace sim::testing
