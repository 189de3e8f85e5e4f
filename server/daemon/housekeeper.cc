#include "server/daemon/housekeeper.h"

#include <google/protobuf/util/time_util.h>
#include <spdlog/spdlog.h>

#include <condition_variable>

#include "kernels/core/stopwatch.h"
#include "kernels/core/text.h"

namespace sim {
namespace {

constexpr std::chrono::seconds kPeriod{1};
constexpr double kMostSecondsBetweenSweeps = 3600;

double age_of(const v1::Job& job, std::chrono::system_clock::time_point now) {
  const std::chrono::microseconds finish(google::protobuf::util::TimeUtil::TimestampToMicroseconds(job.finish_time()));
  return std::chrono::duration<double>(now.time_since_epoch() - finish).count();
}

// Of the user who stores the most, so that one user's results do not push out the others'.
std::optional<std::string> surplus_job(const Retention& retention, JobQueue& queue, const ArrayLedger& ledger) {
  if (!retention.bytes || ledger.used_bytes() <= *retention.bytes) return std::nullopt;
  for (const std::string& owner : ledger.owners_by_size()) {
    if (const std::vector<v1::Job> oldest = queue.first_finished(2, owner); oldest.size() == 2)
      return oldest.front().id();
  }
  return std::nullopt;
}

}  // namespace

void apply_retention(const Retention& retention, JobQueue& queue, Collector& collector,
                     std::chrono::system_clock::time_point now, const std::stop_token& stop) {
  while ((retention.job_seconds || retention.bytes) && !stop.stop_requested()) {
    const std::vector<v1::Job> oldest = queue.first_finished(1);
    if (!oldest.empty() && retention.job_seconds && age_of(oldest.front(), now) > *retention.job_seconds) {
      queue.remove(oldest.front().id(), "it is older than retention.days");
    } else if (const std::optional<std::string> id = surplus_job(retention, queue, collector.ledger())) {
      queue.remove(*id, "the jobs take more than retention.gibibytes");
    } else {
      return;
    }
    collector.collect_released();
  }
}

std::jthread start_housekeeper(const Retention& retention, JobQueue& queue, Collector& collector, Quotas& quotas,
                               const Disk& disk) {
  return std::jthread([&](const std::stop_token& stop) {
    const Stopwatch clock;
    double next_sweep = 0;
    std::string last_failure;
    std::mutex mutex;
    std::condition_variable_any pause;
    for (std::unique_lock lock(mutex); !stop.stop_requested();
         pause.wait_for(lock, stop, kPeriod, [] { return false; })) {
      try {
        apply_retention(retention, queue, collector, std::chrono::system_clock::now(), stop);
        quotas.relieve();
        disk.keep_reserve();
        if (clock.seconds() < next_sweep) continue;
        next_sweep = clock.seconds() + std::min(retention.unused_seconds / 4, kMostSecondsBetweenSweeps);
        if (const int count = collector.sweep(std::chrono::duration<double>(retention.unused_seconds), stop); count > 0)
          spdlog::info("removed {} unused arrays and abandoned uploads", count);
      } catch (const std::exception& exception) {
        if (std::exchange(last_failure, exception.what()) != exception.what())
          spdlog::error("cannot tidy the data folder: {}", printable(as_error(exception).what()));
      }
    }
  });
}

}  // namespace sim
