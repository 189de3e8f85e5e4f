#pragma once

#include <omp.h>

#include <algorithm>
#include <cstdint>

#include "kernels/device/flush_denormals.h"

namespace sim {

/// As many of the CPU's threads as a pass over so many values is worth, each of which may keep memory of its own.
class Workers {
 public:
  static constexpr std::int64_t kValuesPerWorker = 2048;

  Workers(std::int64_t tasks, std::int64_t values)
      : tasks_(tasks),
        count_(static_cast<int>(
            std::clamp<std::int64_t>(std::min(tasks, values / kValuesPerWorker), 1, omp_get_max_threads()))) {}

  [[nodiscard]] int count() const { return count_; }

  /// Calls `work(worker, first, end)` on each worker, with its run of the tasks and with denormal numbers flushed.
  template <class Work>
  void run(const Work& work) const {
    // The whole team comes, because libgomp ends and restarts threads whenever the size of the team changes.
#pragma omp parallel if (count_ > 1)
    {
      const FlushDenormals flush;
      const int worker = omp_get_thread_num();
      const int workers = std::min(count_, omp_get_num_threads());
      if (worker < workers) work(worker, tasks_ * worker / workers, tasks_ * (worker + 1) / workers);
    }
  }

 private:
  std::int64_t tasks_;
  int count_;
};

}  // namespace sim
