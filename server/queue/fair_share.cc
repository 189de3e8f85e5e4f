#include "server/queue/fair_share.h"

#include <algorithm>
#include <cmath>

namespace sim {

void FairShare::advance(double seconds, const std::vector<std::string>& running, const std::set<std::string>& waiting) {
  for (const std::string& user : running) accounts_[user].lead += seconds;
  double least = HUGE_VAL;
  for (const std::string& user : waiting) least = std::min(least, accounts_[user].lead);
  for (auto& [user, account] : accounts_) account.lead = std::clamp(account.lead - least, 0.0, most_lead_);
  std::erase_if(accounts_, [&](const auto& entry) { return entry.second.lead == 0 && !waiting.contains(entry.first); });
}

FairShare::Rank FairShare::rank_of(const std::string& user) const {
  const auto found = accounts_.find(user);
  return found == accounts_.end() ? Rank() : Rank(found->second.lead, found->second.last_start);
}

}  // namespace sim
