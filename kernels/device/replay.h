#pragma once

#include <functional>
#include <utility>

namespace sim {

/// Work that is queued plainly the first time, and recorded for every later time.
class Replay {
 public:
  /// `work` must be the same in each call, and fit for the back end's record().
  template <class Backend>
  void run(Backend& backend, const std::function<void()>& work) {
    if (!std::exchange(has_run_, true)) {
      work();
      return;
    }
    if (!recorded_) recorded_ = backend.record(work);
    recorded_();
  }

 private:
  bool has_run_ = false;
  std::function<void()> recorded_;
};

}  // namespace sim
