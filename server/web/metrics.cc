#include "server/web/metrics.h"

#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <vector>

#include "kernels/core/text.h"

namespace sim::web {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Exposition {
 public:
  /// A name that ends in _total is a counter's, as is Prometheus's custom.
  Exposition& family(const std::string& name, const char* help) {
    const auto type = name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    families_.push_back({"simserve_" + name, help, type, {}});
    return *this;
  }

  /// To the last family.
  template <class Number>
  void add(Number value, Labels labels = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = static_cast<double>(value);
  }

  [[nodiscard]] std::string text() const { return prometheus::TextSerializer().Serialize(families_); }

 private:
  std::vector<prometheus::MetricFamily> families_;
};

std::string kind_label(v1::Device::Kind kind) { return lower_case(v1::Device::Kind_Name(kind)); }

void add_queue(Exposition& out, const v1::ServerStatus& status) {
  out.family("jobs", "Unfinished jobs.");
  out.add(status.queued_jobs(), {{"state", "queued"}});
  out.add(status.running_jobs(), {{"state", "running"}});
  out.family("user_jobs",
             "Unfinished jobs by user and kind of device. Without a user: all whom the caller may not see.");
  for (const v1::UserQueue& queue : status.queues()) {
    out.add(queue.queued(), {{"user", queue.owner()}, {"kind", kind_label(queue.kind())}, {"state", "queued"}});
    out.add(queue.running(), {{"user", queue.owner()}, {"kind", kind_label(queue.kind())}, {"state", "running"}});
  }
}

void add_totals(Exposition& out, const JobTotals& totals) {
  out.family("jobs_finished_total", "Jobs that have finished, by verdict or else by state.");
  for (const auto& [outcome, count] : totals.by_outcome) out.add(count, {{"outcome", lower_case(outcome)}});
  out.family("queue_seconds_total", "How long those waited to start.").add(totals.queue_seconds);
  out.family("compute_seconds_total", "How long those took steps.").add(totals.compute_seconds);
  out.family("lost_attempts_total", "Their attempts that lost a worker or a device.").add(totals.lost_attempts);
}

void add_devices(Exposition& out, const v1::ServerStatus& status) {
  using Worker = v1::WorkerStatus;
  out.family("device_memory_bytes", "All of a device's memory.");
  for (const Worker& worker : status.workers()) {
    const v1::Device& device = worker.device();
    out.add(device.memory_bytes(),
            {{"device", worker.label()}, {"kind", kind_label(device.kind())}, {"model", device.name()}});
  }
  out.family("device_state", "1 for the state of a device's worker, and 0 for the others.");
  for (const Worker& worker : status.workers()) {
    for (const Worker::State state : {Worker::STARTING, Worker::IDLE, Worker::BUSY, Worker::DOWN})
      out.add(worker.state() == state, {{"device", worker.label()}, {"state", lower_case(Worker::State_Name(state))}});
  }
  out.family("device_drained", "1 if a device starts no jobs.");
  for (const Worker& worker : status.workers()) out.add(worker.drained(), {{"device", worker.label()}});
}

}  // namespace

std::string format_metrics(const v1::ServerStatus& status, const JobTotals& totals) {
  Exposition out;
  out.family("build_info", "The daemon's version.").add(1, {{"version", status.version()}});
  out.family("healthy", "1 if the health service answers SERVING.").add(status.healthy());
  add_queue(out, status);
  add_totals(out, totals);
  add_devices(out, status);
  out.family("stored_bytes", "The arrays that jobs use.").add(status.stored_bytes());
  out.family("free_disk_bytes", "The room left in the data folder.").add(status.free_disk_bytes());
  out.family("damaged_arrays", "Arrays that have been found damaged.").add(status.damaged_arrays());
  return out.text();
}

}  // namespace sim::web
