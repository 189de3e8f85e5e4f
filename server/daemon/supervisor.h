#pragma once

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "kernels/core/file.h"
#include "kernels/core/stopwatch.h"
#include "server/queue/job_queue.h"

namespace sim {

/// Asks a short-lived simworker which devices there are, so that the daemon never loads CUDA.
worker::v1::DeviceList discover_devices();

/// Keeps one simworker running for each device, each on a private connection. One thread only.
class Supervisor {
 public:
  /// `accept` takes the daemon's end of each new worker's connection.
  Supervisor(JobQueue& queue, const worker::v1::DeviceList& devices, std::function<void(Descriptor)> accept);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  /// Kills the workers.
  ~Supervisor();

  /// Replaces workers that have ended, and kills those that ignore a cancel. Call it often, and on SIGCHLD.
  void tend();

 private:
  struct Worker {
    std::string device_id;
    std::string id{};
    pid_t pid = 0;
    std::string ending{};  // how it ended, until the queue has recorded that
    int early_deaths = 0;  // in a row
    Stopwatch since_change{};
  };

  void tend(Worker& worker);
  void start(Worker& worker);

  JobQueue& queue_;
  std::function<void(Descriptor)> accept_;
  std::vector<Worker> workers_;
  int started_ = 0;
};

}  // namespace sim
