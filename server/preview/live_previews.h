#pragma once

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "kernels/core/stopwatch.h"
#include "sim/v1/preview.pb.h"

namespace sim {

/// The views of running jobs that someone looks at, each with its latest drawing. Nobody waits for another here, and
/// a job's worker draws a view once for all who look. Any thread may use it.
class LivePreviews {
 public:
  /// Also asks for another drawing.
  [[nodiscard]] std::optional<v1::Preview> latest(const std::string& job_id, const v1::Preview::View& view);

  /// These two are for the job's worker. The views take turns.
  void post(const std::string& job_id, const v1::Preview& preview);
  [[nodiscard]] std::optional<v1::Preview::View> next_view(const std::string& job_id);

  /// Forgets the views that nobody has looked at for a while.
  void tend();

 private:
  struct Entry {
    v1::Preview::View view;
    Stopwatch since_asked{};
    bool wanted = true;  ///< it has been asked for since its last drawing
    std::optional<v1::Preview> drawing{};
  };
  using Entries = std::list<Entry>;  // in the order of their turns

  [[nodiscard]] static Entries::iterator find(Entries& entries, const v1::Preview::View& view);

  std::mutex mutex_;
  std::map<std::string, Entries> by_job_;  // guarded by mutex_
};

}  // namespace sim
