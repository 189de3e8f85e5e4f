#include "server/api/job_watch.h"

#include <google/protobuf/util/message_differencer.h>

#include <thread>

#include "kernels/core/fail.h"
#include "kernels/core/stopwatch.h"
#include "proto/spec/messages.h"

namespace sim {
namespace {

using google::protobuf::util::MessageDifferencer;

constexpr std::chrono::seconds kHeartbeatPeriod{2};
// Summing a large group up after each of its jobs would slow the queue.
constexpr std::chrono::milliseconds kBetweenSummaries{100};
constexpr int kSnapshotsAtOnce = 256;

v1::Job without_running_details(v1::Job job) {
  job.clear_problem();
  job.clear_progress();
  job.clear_snapshot_count();
  return job;
}

class Watch {
 public:
  Watch(JobQueue& queue, const v1::WatchJobRequest& request,
        const std::function<bool(const v1::WatchJobResponse&)>& send)
      : queue_(queue), id_(request.id()), send_(send), cursor_(request.cursor()) {}

  void run() {
    Bulletin::Reader news(queue_.bulletin(), id_);
    for (std::optional<v1::Progress> progress; true; progress = news.await(kHeartbeatPeriod)) {
      if (progress) {
        send_progress(*progress);
      } else if (!catch_up()) {
        return;
      }
      if (std::chrono::duration<double>(since_sent_.seconds()) >= kHeartbeatPeriod)
        send([](auto& event) { event.mutable_heartbeat(); });
      if (!connected_) return;
    }
  }

 private:
  // Returns false once the job has ended.
  bool catch_up() {
    const v1::Job job = queue_.get(id_);
    const bool finished = spec::is_finished(job);
    if (!finished) send_changes(job);
    send_snapshots(job.snapshot_count());
    if (finished) send([&](auto& event) { *event.mutable_job() = job; });
    if (!finished && job.has_group()) std::this_thread::sleep_for(kBetweenSummaries);
    return !finished;
  }

  void send_progress(const v1::Progress& progress) {
    if (MessageDifferencer::Equals(progress, progress_)) return;
    progress_ = progress;
    send([&](auto& event) { *event.mutable_progress() = progress; });
  }

  void send(const std::function<void(v1::WatchJobResponse&)>& fill) {
    v1::WatchJobResponse event;
    fill(event);
    event.set_cursor(cursor_);
    connected_ = connected_ && send_(event);
    since_sent_.restart();
  }

  void send_changes(const v1::Job& job) {
    if (v1::Job outline = without_running_details(job); !MessageDifferencer::Equals(outline, outline_)) {
      outline_ = std::move(outline);
      send([&](auto& event) { *event.mutable_job() = job; });
      progress_ = job.progress();
    }
    send_progress(job.progress());
  }

  void send_snapshots(int count) {
    while (connected_ && cursor_ < count) {
      const std::vector<v1::Snapshot> batch =
          queue_.snapshots(id_, cursor_, std::min(kSnapshotsAtOnce, count - cursor_));
      if (batch.empty()) fail(Reason::kNotFound, "job {} was deleted", id_);
      for (const v1::Snapshot& snapshot : batch) {
        ++cursor_;
        send([&](auto& event) { *event.mutable_snapshot() = snapshot; });
      }
    }
  }

  JobQueue& queue_;
  const std::string& id_;
  const std::function<bool(const v1::WatchJobResponse&)>& send_;
  int cursor_;  // how many snapshots the watcher has
  bool connected_ = true;
  v1::Job outline_;
  v1::Progress progress_;
  Stopwatch since_sent_;
};

}  // namespace

void watch_job(JobQueue& queue, const v1::WatchJobRequest& request,
               const std::function<bool(const v1::WatchJobResponse&)>& send) {
  if (request.cursor() < 0) refuse("cursor: {} is negative", request.cursor());
  Watch(queue, request, send).run();
}

}  // namespace sim
