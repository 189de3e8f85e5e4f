#pragma once

#include <functional>

namespace sim {

/// Work that is queued plainly the first time, and recorded for every later time.
class Replay {
 public:
  /// `work` must be the same in each call, and fit for the back end's record().
  template <class Backend>
  void run(Backend& backend, const std::function<void()>& work) {
    if (recorded_) {
      recorded_();
    } else {
      work();
      recorded_ = backend.record(work);
    }
  }

 private:
  std::function<void()> recorded_;
};

}  // namespace sim
