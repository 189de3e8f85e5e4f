#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

namespace sim {

/// Whose turn it is on one kind of device: that of the waiting user who has had the least of its time.
///
/// It keeps each user's lead over that one. So time that nobody waited for is never held against a user, and nobody
/// saves time up by staying away. Not thread-safe.
class FairShare {
 public:
  /// The least goes first.
  using Rank = std::pair<double, std::uint64_t>;

  explicit FairShare(double most_lead_seconds) : most_lead_(most_lead_seconds) {}

  /// For so many seconds, each of `running` has had a device, and those in `waiting` have had jobs that could start.
  void advance(double seconds, const std::vector<std::string>& running, const std::set<std::string>& waiting);
  /// Of users with equal leads, the one who last started a job goes last.
  void note_start(const std::string& user) { accounts_[user].last_start = ++starts_; }

  [[nodiscard]] Rank rank_of(const std::string& user) const;

 private:
  struct Account {
    double lead = 0;
    std::uint64_t last_start = 0;
  };

  double most_lead_;
  std::map<std::string, Account> accounts_;
  std::uint64_t starts_ = 0;
};

}  // namespace sim
