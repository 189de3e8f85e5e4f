#pragma once

#include <atomic>

#include "kernels/core/fail.h"

namespace sim {

/// Bounds the calls of one kind that are open at a time, as each holds a thread. Any thread may use it.
class StreamLimit {
 public:
  StreamLimit(const char* things, int most) : things_(things), most_(most) {}

  /// Lives as long as a call. Throws kServerFull if there is none left.
  class Place {
   public:
    explicit Place(StreamLimit& limit) : limit_(limit) {
      if (++limit_.open_ <= limit_.most_) return;
      --limit_.open_;
      fail(Reason::kServerFull, "the server has reached its limit of {} open {}; try again later", limit_.most_,
           limit_.things_);
    }
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() { --limit_.open_; }

   private:
    StreamLimit& limit_;
  };

 private:
  const char* things_;
  int most_;
  std::atomic<int> open_ = 0;
};

}  // namespace sim
