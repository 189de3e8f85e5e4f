#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "sim/v1/job.pb.h"

namespace sim {

/// Wakes the watchers of a job, and no others. It keeps only the latest news, so posting never waits for a reader.
/// Any thread may use it.
class Bulletin {
  struct Topic {
    std::condition_variable posted;
    int readers = 0;
    std::uint64_t changes = 0;
    std::uint64_t reports = 0;
    v1::Progress progress;
  };

 public:
  /// Sees all that is posted about a job from its construction on. One thread at a time.
  class Reader {
   public:
    Reader(Bulletin& bulletin, const std::string& job_id);
    Reader(const Reader&) = delete;
    Reader& operator=(const Reader&) = delete;
    ~Reader();

    /// Waits for news, and returns the progress if only that has changed. Throws kUnreachable once closed.
    [[nodiscard]] std::optional<v1::Progress> await(std::chrono::milliseconds timeout);

   private:
    Bulletin& bulletin_;
    std::map<std::string, Topic>::iterator topic_;
    std::uint64_t changes_ = 0;
    std::uint64_t reports_ = 0;
  };

  void post_change(const std::string& job_id);
  void post_progress(const std::string& job_id, const v1::Progress& progress);
  void close();

 private:
  std::mutex mutex_;                     // guards all below
  std::map<std::string, Topic> topics_;  // of the jobs that have readers
  bool closed_ = false;
};

}  // namespace sim
