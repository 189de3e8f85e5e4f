#pragma once

#include <map>
#include <mutex>
#include <string>

#include "server/access/caller.h"

namespace sim {

/// Bounds the calls of one kind that are open at a time, as each holds a thread. Any thread may use it.
class StreamLimit {
 public:
  StreamLimit(const char* things, int most) : things_(things), most_(most) {}

  /// Lives as long as a call. Throws kServerFull if there is none left for the user.
  class Place {
   public:
    Place(StreamLimit& limit, std::string user) : limit_(limit), user_(std::move(user)) { limit_.take(user_); }
    Place(const Place&) = delete;
    Place& operator=(const Place&) = delete;
    ~Place() { limit_.give_back(user_); }

   private:
    StreamLimit& limit_;
    std::string user_;
  };

 private:
  void take(const std::string& user) {
    const std::scoped_lock lock(mutex_);
    int& own = by_user_[user];
    if (own >= part_of_limit(user, most_, open_ - own)) {
      fail(Reason::kServerFull, "you have reached your part of the server's limit of {} open {}; try again later",
           most_, things_);
    }
    ++own;
    ++open_;
  }

  void give_back(const std::string& user) {
    const std::scoped_lock lock(mutex_);
    --by_user_[user];
    --open_;
  }

  const char* things_;
  int most_;
  std::mutex mutex_;  // guards all below
  std::map<std::string, int> by_user_;
  int open_ = 0;
};

}  // namespace sim
