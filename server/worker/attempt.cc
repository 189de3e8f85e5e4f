#include "server/worker/attempt.h"

#include "kernels/core/stopwatch.h"
#include "proto/spec/messages.h"
#include "proto/spec/spec.h"
#include "server/runner/run_loop.h"
#include "server/worker/heartbeat.h"

namespace sim {
namespace {

class Attempt : public RunSink {
 public:
  Attempt(const DaemonLink& daemon, const worker::v1::Attempt& id) : daemon_(daemon), heartbeat_(daemon, id) {
    *outcome_.mutable_attempt() = id;
  }

  worker::v1::ReportOutcomeRequest run_to_outcome(const v1::Problem& problem, const DeviceInfo& device) {
    even_pace_ = problem.has_time() && !problem.time().has_tolerance();
    noting_failure([&] { solve(spec::interpret(problem), device); });
    if (!series_.empty() && !heartbeat_.told_to_stop()) noting_failure([&] { store_series(); });
    v1::Timings& timings = *outcome_.mutable_timings();
    if (outcome_.has_progress()) timings.set_output_seconds(since_loaded_.seconds() - timings.compute_seconds());
    return outcome_;
  }

  bool cancelled() override { return heartbeat_.told_to_stop(); }

  void progress(const RunProgress& latest) override {
    v1::Progress& progress = *outcome_.mutable_progress();
    progress.set_step(static_cast<int>(latest.now.step));
    progress.set_time(latest.now.time);
    progress.set_fraction_done(latest.fraction_done);
    progress.set_updates_per_second(latest.updates_per_second);
    if (even_pace_ && latest.fraction_done > 0)
      progress.set_seconds_left(since_loaded_.seconds() * (1 / latest.fraction_done - 1));
    outcome_.mutable_timings()->set_compute_seconds(latest.compute_seconds);
    heartbeat_.set_progress(progress);
  }

  void warning(const std::string& text) override {
    outcome_.add_warnings(text);
    heartbeat_.add_warning(text);
  }

  void series_row(Instant now, const std::vector<Scalar>& values) override {
    if (series_.empty()) {
      for (const Scalar& value : values) series_columns_.push_back(value.name);
    }
    series_.insert(series_.end(), {static_cast<double>(now.step), now.time});
    for (const Scalar& value : values) {
      series_.push_back(value.value);
      (*outcome_.mutable_progress()->mutable_values())[value.name] = value.value;
    }
    heartbeat_.set_progress(outcome_.progress());
  }

  void snapshot(Instant now, const FieldSet& fields) override {
    worker::v1::ReportSnapshotRequest report;
    *report.mutable_attempt() = outcome_.attempt();
    report.set_index(snapshot_count_++);
    report.mutable_snapshot()->set_step(static_cast<int>(now.step));
    report.mutable_snapshot()->set_time(now.time);
    store(fields, *report.mutable_snapshot()->mutable_fields());
    if (!daemon_.send(report)) throw Error(Reason::kCancelled, "cancelled");
  }

 private:
  void noting_failure(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& exception) {
      if (!outcome_.has_error()) *outcome_.mutable_error() = spec::to_message(as_error(exception));
    }
  }

  void solve(const spec::Spec& spec, const DeviceInfo& device) {
    spec::expect_room(spec.memory_bytes(), device.kind == DeviceKind::kGpu ? free_gpu_bytes() : free_host_bytes(),
                      "the memory that is free on " + device.name);
    const ArrayOpener open_array = [&](const StoredArray& array) { return daemon_.arrays().open(array); };
    const std::unique_ptr<Solver> solver = std::visit(
        [&](const auto& model) { return make_solver(model, {device.kind, spec.precision}, open_array); }, spec.model);
    outcome_.mutable_timings()->set_load_seconds(since_loaded_.lap());

    const RunProgress last = run(*solver, spec.output, *this);
    store(solver->fields(), *outcome_.mutable_fields());
    auto& metrics = *outcome_.mutable_metrics() = outcome_.progress().values();
    for (const Scalar& metric : solver->metrics()) metrics[metric.name] = metric.value;
    metrics["compute_seconds"] = last.compute_seconds;
    metrics["updates_per_second"] = last.updates_per_second;
    if (const std::optional<Error> failure = solver->failure()) throw Error(*failure);
  }

  void store(const FieldSet& fields, google::protobuf::Map<std::string, v1::Array>& stored) const {
    for (const auto& [name, values] : fields) stored[name] = spec::to_message(daemon_.arrays().upload(*values));
  }

  void store_series() {
    const Shape shape{std::ssize(series_) / std::ssize(series_columns_), std::ssize(series_columns_)};
    HostArray<double> table(shape, std::move(series_));
    const StoredArray stored = daemon_.arrays().upload(table);
    *outcome_.mutable_series()->mutable_values() = spec::to_message(stored);
    outcome_.mutable_series()->mutable_columns()->Assign(series_columns_.begin(), series_columns_.end());
  }

  const DaemonLink& daemon_;
  Heartbeat heartbeat_;
  worker::v1::ReportOutcomeRequest outcome_;
  Stopwatch since_loaded_;
  std::vector<std::string> series_columns_ = {"step", "time"};
  std::vector<double> series_;
  int snapshot_count_ = 0;
  bool even_pace_ = true;  // with adaptive steps or iterations, the time left is anyone's guess
};

}  // namespace

worker::v1::ReportOutcomeRequest run_attempt(const DaemonLink& daemon, const DeviceInfo& device,
                                             const worker::v1::LeaseResponse& lease) {
  return Attempt(daemon, lease.attempt()).run_to_outcome(lease.problem(), device);
}

}  // namespace sim
