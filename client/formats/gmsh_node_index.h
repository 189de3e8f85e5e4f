#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <optional>

namespace sim::client {

/// From nodes' tags to their places in the file. It keeps runs of consecutive tags, so most files take one entry.
class GmshNodeIndex {
 public:
  /// Gives a new tag, which is not negative, the next place.
  void add(std::int64_t tag) {
    if (size_ == 0 || tag - 1 != last_tag_) first_tag_ = tag;
    ++runs_.try_emplace(first_tag_, Run{size_, 0}).first->second.count;
    last_tag_ = tag;
    ++size_;
  }

  [[nodiscard]] std::optional<int> find(std::int64_t tag) const {
    const auto after = runs_.upper_bound(tag);
    if (after == runs_.begin()) return std::nullopt;
    const auto& [first_tag, run] = *std::prev(after);
    if (tag - first_tag >= run.count) return std::nullopt;
    return run.first_place + static_cast<int>(tag - first_tag);
  }

 private:
  struct Run {
    int first_place;
    int count;
  };

  std::map<std::int64_t, Run> runs_;
  std::int64_t first_tag_ = 0;  // of the latest run
  std::int64_t last_tag_ = 0;
  int size_ = 0;
};

}  // namespace sim::client
