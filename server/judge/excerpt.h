#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "kernels/core/fail.h"
#include "kernels/core/text.h"

namespace sim::judge {

/// The start and the end of a program's output, however long that is.
class Excerpt {
 public:
  explicit Excerpt(std::size_t bytes_at_each_end) : most_(bytes_at_each_end) {}

  void add(std::string_view bytes) {
    total_ += bytes.size();
    const std::size_t room = std::min(most_ - start_.size(), bytes.size());
    start_ += bytes.substr(0, room);
    end_ += bytes.substr(room);
    if (end_.size() > most_) end_.erase(0, end_.size() - most_);
  }

  [[nodiscard]] std::int64_t total_bytes() const { return static_cast<std::int64_t>(total_); }

  /// In UTF-8.
  [[nodiscard]] std::string text() const {
    const std::size_t dropped = total_ - start_.size() - end_.size();
    return as_utf8(start_ + (dropped > 0 ? fmt::format("\n[{} bytes are left out]\n", dropped) : "") + end_);
  }

 private:
  std::size_t most_;
  std::size_t total_ = 0;
  std::string start_;
  std::string end_;
};

}  // namespace sim::judge
