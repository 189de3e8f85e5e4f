#include "server/runner/run_loop.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "kernels/core/fail.h"
#include "server/runner/stage_relay.h"

namespace sim {
namespace {

constexpr double kBatchSeconds = 0.1;       // between progress reports and chances to cancel
constexpr double kFirstBatchUpdates = 1e8;  // before the rate is known
constexpr double kMostFirstBatchSteps = 1e4;
constexpr double kObserveSeconds = 1;  // between looks for a blow-up, where no output is due sooner

constexpr std::int64_t kNever = std::int64_t{1} << 53;  // a step that a double holds exactly

void keep(Archive& archive, Solver& solver, LoopState& state) {
  archive.keep("loop.compute_seconds", state.compute_seconds);
  archive.keep("loop.series_times_passed", state.series_times_passed);
  archive.keep("loop.snapshot_times_passed", state.snapshot_times_passed);
  archive.keep("loop.next_look", state.next_look);
  solver.keep(archive);
}

// When one kind of output is due.
class Cadence {
 public:
  Cadence(std::int64_t period, const std::vector<double>& times, std::int64_t most, std::size_t& times_passed,
          std::int64_t first_step = 0)
      : period_(period),
        times_(times),
        first_step_(first_step),
        last_step_(first_step + period * most),
        times_passed_(times_passed) {}

  void tighten(Bound& bound, std::int64_t step) const {
    if (step < last_step_ + period_) bound.step = std::min(bound.step, following(step));
    if (times_passed_ < times_.size()) bound.time = std::min(bound.time, times_[times_passed_]);
  }

  /// Whether output is due where the solver is now. Ask once at each stop.
  bool pass(const Solver& solver) {
    const std::size_t before = times_passed_;
    while (times_passed_ < times_.size() && solver.reached(times_[times_passed_])) ++times_passed_;
    const std::int64_t step = solver.now().step;
    return times_passed_ > before || (period_ > 0 && following(step - 1) == step && step <= last_step_);
  }

  /// The next step of its period, or kNever.
  [[nodiscard]] std::int64_t next_after(std::int64_t step) const {
    return step < last_step_ ? following(step) : kNever;
  }

  /// Adaptive steps cannot be counted beforehand, so their output may pass its limit.
  [[nodiscard]] bool first_dropped_at(std::int64_t step) const { return period_ > 0 && step == last_step_ + period_; }

 private:
  [[nodiscard]] std::int64_t following(std::int64_t step) const {
    return step < first_step_ ? first_step_ : step + period_ - (step - first_step_) % period_;
  }

  std::int64_t period_;
  const std::vector<double>& times_;
  std::int64_t first_step_;
  std::int64_t last_step_;
  std::size_t& times_passed_;
};

class RunLoop {
 public:
  RunLoop(Solver& solver, const OutputPlan& plan, RunSink& sink, const LoopState& state)
      : solver_(solver),
        sink_(sink),
        state_(state),
        rows_(plan.series_every, plan.series_times, kMaxSeriesRows, state_.series_times_passed),
        snapshots_(plan.snapshot_every, plan.snapshot_times, plan.most_snapshots, state_.snapshot_times_passed),
        dumps_(plan.dump_every, no_times_, plan.most_snapshots, state_.snapshot_times_passed, plan.dump_from) {}

  RunProgress run() {
    report(solver_.finished());
    for (bool last = solver_.finished(); !last;) {
      if (sink_.cancelled()) fail(Reason::kCancelled, "cancelled at step {}", solver_.now().step);
      advance();
      last = !pause() || solver_.finished();
      report(last);
    }
    return progress();
  }

 private:
  [[nodiscard]] RunProgress progress() const {
    const Instant now = solver_.now();
    const double updates = solver_.updates_per_step() * static_cast<double>(now.step);
    const double seconds = state_.compute_seconds;
    return {now, solver_.fraction_done(), seconds, seconds > 0 ? updates / seconds : 0};
  }

  // A step that is dumped is taken alone.
  void advance() {
    Bound bound = next_bound();
    const std::int64_t dump = dumps_.next_after(solver_.now().step);
    std::optional<StageRelay> stages;
    if (dump == solver_.now().step + 1) stages.emplace(sink_);
    bound.step = std::min(bound.step, stages ? dump : dump - 1);
    const Timer timer("compute");
    const Stopwatch computing;
    solver_.advance(bound);
    state_.compute_seconds += computing.seconds() - (stages ? stages->seconds() : 0);
    if (stages && stages->dropped_some() && !std::exchange(warned_of_stages_, true))
      sink_.warning(fmt::format("output.dump_every keeps only the first {} stages of a step", StageRelay::kMostStages));
  }

  [[nodiscard]] bool pause() {
    if (solver_.finished() && !solver_.at_fork()) return true;
    return sink_.pause({solver_.now(), solver_.at_fork(), solver_.finished(), [&] {
                          Archive archive;
                          keep(archive, solver_, state_);
                          return std::move(archive).saved();
                        }});
  }

  [[nodiscard]] std::int64_t batch_steps() const {
    const auto done = static_cast<double>(solver_.now().step - first_.now.step);
    const double seconds = state_.compute_seconds - first_.compute_seconds;
    const double effort = solver_.updates_per_step() * solver_.effort_per_update();
    const double steps =
        seconds > 0 ? kBatchSeconds * done / seconds : std::min(kFirstBatchUpdates / effort, kMostFirstBatchSteps);
    return std::max<std::int64_t>(1, std::llround(steps / solver_.steps_per_pass())) * solver_.steps_per_pass();
  }

  [[nodiscard]] Bound next_bound() const {
    const std::int64_t step = solver_.now().step;
    Bound bound{.step = std::min(step + batch_steps(), state_.next_look), .fork = true};
    rows_.tighten(bound, step);
    snapshots_.tighten(bound, step);
    dumps_.tighten(bound, step);
    return bound;
  }

  void warn_of_limits(std::int64_t step) {
    for (const auto& [cadence, field] :
         {std::pair{&rows_, "series_every"}, {&snapshots_, "snapshot_every"}, {&dumps_, "dump_every"}}) {
      if (cadence->first_dropped_at(step))
        sink_.warning(fmt::format("output.{} has reached its limit, and gives no more from step {}", field, step));
    }
  }

  void report(bool last) {
    const Instant now = solver_.now();
    sink_.progress(progress());
    warn_of_limits(now.step);
    const bool row_due = rows_.pass(solver_) || now.step == 0 || last;
    const bool dump_due = dumps_.pass(solver_);
    const bool snapshot_due = snapshots_.pass(solver_) || dump_due;
    const bool look_due = now.step >= std::exchange(state_.next_look, std::min(solver_.next_look(), kNever));
    const bool preview_due = !last && sink_.wants_preview();
    if (!row_due && !snapshot_due && !look_due && !preview_due && since_observed_.seconds() < kObserveSeconds) return;

    const Observation observation = observe();
    for (const std::string& warning : observation.warnings) sink_.warning(warning);
    if (dump_due) take_snapshot();  // even of a blow-up, whose stages show where it began
    for (const FieldSummary& field : observation.fields) expect_finite(field, now);
    if (row_due) sink_.series_row(now, observation.series);
    if (snapshot_due && !dump_due) take_snapshot();
    if (preview_due) sink_.preview(now, [this] { return solver_.fields(); });
    since_observed_.restart();
  }

  Observation observe() {
    const Timer timer("observe");
    return solver_.observe();
  }

  void take_snapshot() {
    const Timer timer("snapshot");
    sink_.snapshot(solver_.now(), solver_.fields());
  }

  void expect_finite(const FieldSummary& field, Instant now) const {
    if (field.summary.finite()) return;
    const std::string place =
        field.shape.empty() ? "" : " at index " + format_shape(unravel(field.summary.first_non_finite, field.shape));
    fail(Reason::kBlowUp, "{} is not finite{} by step {}, time {:g}; {}", field.name, place, now.step, now.time,
         solver_.blow_up_advice());
  }

  Solver& solver_;
  RunSink& sink_;
  LoopState state_;
  Cadence rows_;
  Cadence snapshots_;
  std::vector<double> no_times_;
  Cadence dumps_;
  bool warned_of_stages_ = false;
  RunProgress first_ = progress();  // batches are sized by this device's pace alone
  Stopwatch since_observed_;
};

}  // namespace

LoopState restore(Solver& solver, SavedState saved) {
  Archive archive(std::move(saved));
  LoopState state;
  keep(archive, solver, state);
  return state;
}

RunProgress run(Solver& solver, const OutputPlan& plan, RunSink& sink, const LoopState& state) {
  return RunLoop(solver, plan, sink, state).run();
}

}  // namespace sim
