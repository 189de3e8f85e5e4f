#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <vector>

namespace sim {

/// Union-find in which a member never points to a later one. Those that are joined to -1 are labelled -1.
class Components {
 public:
  explicit Components(std::int64_t count) : links_(count) { std::iota(links_.begin(), links_.end(), 0); }

  void join(std::int64_t one, std::int64_t other) {
    const auto [first, second] = std::minmax({root_of(static_cast<int>(one)), root_of(static_cast<int>(other))});
    if (first != second) links_[second] = first;
  }

  /// Numbers the sets in the order of their first members.
  std::vector<int> labels() && {
    for (int count = 0, member = 0; int& link : links_) {
      if (link >= 0) link = link == member ? count++ : links_[link];
      ++member;
    }
    return std::move(links_);
  }

 private:
  int root_of(int member) {
    while (member >= 0 && links_[member] != member) {
      if (links_[member] >= 0) links_[member] = links_[links_[member]];
      member = links_[member];
    }
    return member;
  }

  std::vector<int> links_;
};

}  // namespace sim
