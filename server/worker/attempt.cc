#include "server/worker/attempt.h"

#include "kernels/core/fail.h"
#include "kernels/core/text.h"
#include "proto/spec/messages.h"
#include "proto/spec/resources.h"
#include "proto/spec/resume.h"
#include "proto/spec/spec.h"
#include "server/ranks/ranked_solver.h"
#include "server/runner/stage_relay.h"
#include "server/runner/stored_fields.h"
#include "server/worker/checkpoints.h"
#include "server/worker/loader.h"
#include "server/worker/preview_maker.h"
#include "server/worker/profiles.h"
#include "server/worker/series_table.h"
#include "server/worker/snapshot_queue.h"

namespace sim {
namespace {

namespace api = worker::v1;

constexpr std::int64_t kMostSnapshotBytesHeld = std::int64_t{1} << 30;

// What the worker keeps from earlier jobs is given up before it could stand in the way.
std::int64_t room_on_gpu(std::int64_t needed) {
  if (const std::int64_t room = free_gpu_bytes(); room >= needed) return room;
  give_back_gpu_memory();
  return free_gpu_bytes();
}

class Attempt : public RunSink {
 public:
  Attempt(const DaemonLink& daemon, Heartbeat& heartbeat, const DeviceInfo& device, const api::LeaseResponse& lease)
      : daemon_(daemon), heartbeat_(heartbeat), device_(device), lease_(lease) {
    *outcome_.mutable_attempt() = lease.attempt();
  }

  std::optional<api::ReportOutcomeRequest> run_to_outcome() {
    noting_failure([&] {
      if (lease_.problem().profile() && !lease_.has_launch())
        profiler_.emplace(on_gpu() ? make_gpu_timeline() : nullptr);
      const Install timers(&Instruments::timers, profiler_ ? &*profiler_ : nullptr);
      solve(spec::interpret(lease_.problem()));
    });
    // Whatever ends the worker may end its ranks first.
    if (suspended_ || (asked_to_end() && reason_named(outcome_.error().reason()) == Reason::kWorkerLost))
      return std::nullopt;
    noting_failure([&] { wait_for_snapshots(); });
    if (profiler_ && !heartbeat_.told_to_stop())
      noting_failure([&] { *outcome_.mutable_profile() = store_profile(profiler_->finish(), daemon_.arrays()); });
    if (!series_.empty() && !heartbeat_.told_to_stop())
      noting_failure([&] {
        *outcome_.mutable_series() = within("storing the series", [&] { return series_.store(daemon_.arrays()); });
      });
    outcome_.set_snapshot_count(snapshots_stored_);
    v1::Timings& timings = *outcome_.mutable_timings();
    if (outcome_.has_progress()) timings.set_output_seconds(since_loaded_.seconds() - timings.compute_seconds());
    return outcome_;
  }

  bool cancelled() override {
    if (snapshots_) snapshots_->throw_any_failure();
    return heartbeat_.told_to_stop();
  }

  bool pause(const Pause& pause) override {
    const double limit = lease_.problem().time_limit_seconds();
    timed_out_ = !pause.finished && limit > 0 && run_seconds() >= limit;
    const bool leaving = !pause.finished && !timed_out_ && asked_to_end();
    if (timed_out_ || leaving || checkpoints_.is_due(pause)) checkpoint(pause);
    suspended_ = leaving;
    if (suspended_) fail(Reason::kCancelled, "asked to end");
    return !timed_out_;
  }

  void progress(const RunProgress& latest) override {
    if (!outcome_.has_progress()) first_ = latest;
    v1::Progress& progress = *outcome_.mutable_progress();
    progress.set_step(static_cast<int>(latest.now.step));
    progress.set_time(latest.now.time);
    progress.set_fraction_done(latest.fraction_done);
    progress.set_updates_per_second(latest.updates_per_second);
    // With adaptive steps or iterations, the time left is anyone's guess.
    const bool even_pace = lease_.problem().has_time() && !lease_.problem().time().has_tolerance();
    if (const double done = latest.fraction_done - first_.fraction_done; even_pace && done > 0)
      progress.set_seconds_left(since_loaded_.seconds() * (1 - latest.fraction_done) / done);
    outcome_.mutable_timings()->set_compute_seconds(latest.compute_seconds - first_.compute_seconds);
    publish_progress();
  }

  void warning(const std::string& text) override {
    outcome_.add_warnings(text);
    heartbeat_.add_warning(text);
  }

  void series_row(Instant now, const std::vector<Scalar>& values) override {
    series_.add_row(now, values);
    publish_progress();
  }

  void stage(const std::string& name, ArraySource& values) override {
    if (!take_room_for_stage(values.info().bytes())) return;
    v1::Stage& stage = *stages_.Add();
    stage.set_name(name);
    // A report lets go of all that the worker has uploaded, so none may come between this and its own.
    wait_for_snapshots();
    *stage.mutable_values() =
        spec::to_message(within("storing stage " + name, [&] { return daemon_.arrays().upload(values); }));
  }

  void snapshot(Instant now, FieldSet fields) override {
    api::ReportSnapshotRequest report;
    *report.mutable_attempt() = outcome_.attempt();
    report.set_index(next_snapshot_++);
    report.mutable_snapshot()->set_step(static_cast<int>(now.step));
    report.mutable_snapshot()->set_time(now.time);
    report.mutable_snapshot()->mutable_stages()->Swap(&stages_);
    if (!snapshots_)
      snapshots_.emplace(on_gpu() ? DeviceKind::kGpu : DeviceKind::kCpu,
                         std::min(kMostSnapshotBytesHeld, free_host_bytes() / 4));
    snapshots_->add(std::move(fields), [this, report](FieldSet copies) mutable {
      *report.mutable_snapshot()->mutable_fields() = store(std::move(copies));
      if (!daemon_.send(report)) fail(Reason::kCancelled, "cancelled");
      snapshots_stored_ = report.index() + 1;
    });
  }

  bool wants_preview() override { return previews_.is_due(); }
  void preview(Instant now, const std::function<FieldSet()>& fields) override { previews_.make(now, fields, series_); }

 private:
  // Whether this process computes there, and not ranks of its own.
  [[nodiscard]] bool on_gpu() const { return device_.kind == DeviceKind::kGpu && !lease_.has_launch(); }

  // Ranks on GPUs find out for themselves.
  void make_room(const spec::Spec& spec) const {
    if (device_.kind == DeviceKind::kGpu && lease_.has_launch()) {
      leave_gpu();
      return;
    }
    const int ranks_here = divide_up(spec.ranks, std::max(lease_.launch().nodes(), 1));
    const std::int64_t bytes = spec::memory_of_sharing(spec.memory_bytes(), ranks_here, v1::Device::CPU);
    spec::expect_room(lease_.problem(), bytes, on_gpu() ? room_on_gpu(bytes) : free_host_bytes(),
                      "the memory that is free on " + device_.name);
  }

  // Stages cannot be counted beforehand, so they get what the snapshots leave of the server's limit.
  [[nodiscard]] bool take_room_for_stage(std::int64_t bytes) {
    const std::int64_t snapshots = std::max<std::int64_t>(plan_.sure_snapshots, next_snapshot_ + 1);
    stage_bytes_ += bytes;
    if (stage_bytes_ + snapshots * snapshot_bytes_ <= lease_.snapshot_bytes()) return true;
    const std::string text =
        fmt::format("output.dump_every has reached the server's limit of {} for a job, and keeps no more stages",
                    format_size(lease_.snapshot_bytes()));
    if (std::ranges::count(outcome_.warnings(), text) == 0) warning(text);
    return false;
  }

  void wait_for_snapshots() {
    if (snapshots_) snapshots_->drain();
  }

  void noting_failure(const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& exception) {
      if (!outcome_.has_error()) *outcome_.mutable_error() = spec::to_message(as_error(exception));
    }
  }

  void solve(spec::Spec spec) {
    spec.limit_snapshots(lease_.snapshot_bytes());
    plan_ = spec.output;
    snapshot_bytes_ = spec.stored_bytes();
    make_room(spec);
    Loader loader(daemon_, device_, lease_, spec);
    std::unique_ptr<Solver> solver = load(loader, plan_.dumps(0) && !lease_.has_checkpoint());
    if (loader.wants_tuning()) {
      solver.reset();
      tune(loader);
      solver = load(loader, /*with_stages=*/false);
    }
    *outcome_.mutable_kernels() = loader.choices();
    const std::optional<LoopState> state =
        lease_.has_checkpoint() ? go_on_from(lease_.checkpoint(), *solver) : LoopState();
    if (!state) {
      solver.reset();  // there may not be memory for two
      solver = load(loader, plan_.dumps(0));
    }
    outcome_.mutable_timings()->set_load_seconds(since_loaded_.lap() - outcome_.timings().tune_seconds());
    checkpoints_.restart();
    conclude(*solver, run(*solver, plan_, *this, state.value_or(LoopState())));
  }

  [[nodiscard]] std::unique_ptr<Solver> load(Loader& loader, bool with_stages) {
    const Timer timer("load");
    std::optional<StageRelay> stages;
    if (with_stages) stages.emplace(*this);
    return loader.load([this] {
      if (!outcome_.has_progress()) suspended_ = asked_to_end();  // before there is anything to save
      if (suspended_ || heartbeat_.told_to_stop()) fail(Reason::kCancelled, "cancelled");
    });
  }

  void tune(Loader& loader) {
    const Timer timer("tune");
    const Stopwatch watch;
    loader.tune([this] { return (suspended_ = asked_to_end()) || cancelled(); });
    outcome_.mutable_timings()->set_tune_seconds(watch.seconds());
  }

  // Nothing if the checkpoint is damaged, which spoils the solver.
  std::optional<LoopState> go_on_from(const api::Checkpoint& checkpoint, Solver& solver) try {
    const LoopState state = restore(solver, open_state(checkpoint, daemon_.arrays()));
    series_ = SeriesTable(checkpoint.series(), daemon_.arrays());
    outcome_.set_start_step(checkpoint.step());
    snapshots_stored_ = next_snapshot_ = checkpoint.snapshot_count();
    earlier_seconds_ = checkpoint.run_seconds();
    if (plan_.dumps(checkpoint.step())) stages_ = checkpoint.stages();
    stage_bytes_ = checkpoint.stage_bytes();
    for (const std::string& text : checkpoint.warnings()) warning(text);
    if (const std::string text = warning_about(checkpoint, device_); !text.empty()) warning(text);
    return state;
  } catch (const Error& error) {
    if (error.reason() != Reason::kCorruptData && error.reason() != Reason::kNotFound) throw;
    warning(
        fmt::format("the checkpoint of step {} is damaged, so the job starts again from step 0", checkpoint.step()));
    return std::nullopt;
  }

  // The run can do without one, so a full disk or quota does not end it.
  void checkpoint(const Pause& pause) {
    const Timer timer("checkpoint");
    wait_for_snapshots();
    api::ReportCheckpointRequest report;
    *report.mutable_attempt() = outcome_.attempt();
    try {
      api::Checkpoint& checkpoint = *report.mutable_checkpoint() = store_state(pause, device_, daemon_.arrays());
      *checkpoint.mutable_series() = series_.store(daemon_.arrays());
      checkpoint.set_snapshot_count(next_snapshot_);
      *checkpoint.mutable_warnings() = outcome_.warnings();
      *checkpoint.mutable_stages() = stages_;
      checkpoint.set_stage_bytes(stage_bytes_);
      checkpoint.set_run_seconds(run_seconds());
      daemon_.send(report);
    } catch (const Error& error) {
      const Reason reason = error.reason();
      if (reason != Reason::kDiskFull && reason != Reason::kQuotaExceeded && reason != Reason::kStorageFault) throw;
      if (!std::exchange(checkpoint_failed_, true))
        warning(fmt::format("the checkpoint of step {} was not stored: {}", pause.now.step, error.what()));
      report.clear_checkpoint();
      stages_.Clear();  // which the report lets go of
      daemon_.send(report);
    }
    checkpoints_.restart();
  }

  void conclude(Solver& solver, const RunProgress& last) {
    const Timer timer("store the result");
    wait_for_snapshots();
    *outcome_.mutable_fields() = store(solver.fields());
    auto& metrics = *outcome_.mutable_metrics() = outcome_.progress().values();
    for (const Scalar& metric : solver.metrics()) metrics[metric.name] = metric.value;
    metrics["compute_seconds"] = last.compute_seconds;
    metrics["updates_per_second"] = last.updates_per_second;
    if (auto* ranked = dynamic_cast<RankedSolver*>(&solver)) {
      outcome_.set_link(ranked->link());
      if (lease_.problem().profile())
        *outcome_.mutable_profile() = store_profile(ranked->finish_profile(), daemon_.arrays());
    }
    if (const std::optional<Error> failure = solver.failure()) throw Error(*failure);
    if (!timed_out_) return;
    fail(Reason::kTimeLimit, "it reached its time limit of {} at step {}; `simctl resume {}` goes on from there",
         format_duration(lease_.problem().time_limit_seconds()), last.now.step, lease_.attempt().job_id());
  }

  [[nodiscard]] spec::ArrayMessages store(FieldSet fields) const {
    spec::ArrayMessages stored;
    for (const auto& [name, values] : as_stored(std::move(fields), plan_))
      stored[name] = spec::to_message(
          within("storing " + name, [&, source = values.get()] { return daemon_.arrays().upload(*source); }));
    return stored;
  }

  void publish_progress() {
    for (const Scalar& entry : series_.last_row())
      (*outcome_.mutable_progress()->mutable_values())[entry.name] = entry.value;
    heartbeat_.set_progress(outcome_.progress());
  }

  [[nodiscard]] double run_seconds() const { return earlier_seconds_ + since_leased_.seconds(); }

  const DaemonLink& daemon_;
  Heartbeat& heartbeat_;
  const DeviceInfo& device_;
  const api::LeaseResponse& lease_;
  api::ReportOutcomeRequest outcome_;
  OutputPlan plan_;
  SeriesTable series_;
  PreviewMaker previews_{lease_.problem(), daemon_.arrays(), heartbeat_};
  CheckpointClock checkpoints_{lease_.checkpoint_seconds(), spec::keeps_checkpoint(lease_.problem())};
  RunProgress first_;           // of this attempt
  double earlier_seconds_ = 0;  // that the attempts before it ran for
  Stopwatch since_leased_;
  Stopwatch since_loaded_;
  bool checkpoint_failed_ = false;
  bool timed_out_ = false;
  bool suspended_ = false;
  std::optional<Profiler> profiler_;
  google::protobuf::RepeatedPtrField<v1::Stage> stages_;  // of the next snapshot
  std::int64_t stage_bytes_ = 0;                          // of all that were offered
  std::int64_t snapshot_bytes_ = 0;                       // of one
  int next_snapshot_ = 0;
  std::atomic<int> snapshots_stored_ = 0;
  std::optional<SnapshotQueue> snapshots_;  // last, as its thread uses the rest
};

}  // namespace

std::optional<api::ReportOutcomeRequest> run_attempt(const DaemonLink& daemon, Heartbeat& heartbeat,
                                                     const DeviceInfo& device, const api::LeaseResponse& lease) {
  return Attempt(daemon, heartbeat, device, lease).run_to_outcome();
}

}  // namespace sim
