#include "server/runner/run_loop.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/core/fail.h"
#include "kernels/core/stopwatch.h"

namespace sim {
namespace {

constexpr double kBatchSeconds = 0.1;       // between progress reports and chances to cancel
constexpr double kFirstBatchUpdates = 1e8;  // before the rate is known
constexpr double kMostFirstBatchSteps = 1e4;
constexpr double kObserveSeconds = 1;  // between looks for a blow-up, where no output is due sooner

// When one kind of output is due.
class Cadence {
 public:
  Cadence(std::int64_t period, const std::vector<double>& times, std::int64_t most)
      : period_(period), times_(times), last_step_(period * most) {}

  void tighten(Bound& bound, std::int64_t step) const {
    if (step < last_step_ + period_) bound.step = std::min(bound.step, (step / period_ + 1) * period_);
    if (times_passed_ < times_.size()) bound.time = std::min(bound.time, times_[times_passed_]);
  }

  /// Whether output is due where the solver is now. Ask once at each stop.
  bool pass(const Solver& solver) {
    const std::size_t before = times_passed_;
    while (times_passed_ < times_.size() && solver.reached(times_[times_passed_])) ++times_passed_;
    const std::int64_t step = solver.now().step;
    return times_passed_ > before || (period_ > 0 && step % period_ == 0 && step <= last_step_);
  }

  /// Adaptive steps cannot be counted beforehand, so their output may pass its limit.
  [[nodiscard]] bool first_dropped_at(std::int64_t step) const { return period_ > 0 && step == last_step_ + period_; }

 private:
  std::int64_t period_;
  const std::vector<double>& times_;
  std::int64_t last_step_;
  std::size_t times_passed_ = 0;
};

class RunLoop {
 public:
  RunLoop(Solver& solver, const OutputPlan& plan, RunSink& sink)
      : solver_(solver),
        sink_(sink),
        rows_(plan.series_every, plan.series_times, kMaxSeriesRows),
        snapshots_(plan.snapshot_every, plan.snapshot_times, kMaxSnapshots) {}

  RunProgress run() {
    report();
    while (!solver_.finished()) {
      if (sink_.cancelled()) fail(Reason::kCancelled, "cancelled at step {}", solver_.now().step);
      const Bound bound = next_bound();
      const Stopwatch computing;
      solver_.advance(bound);
      compute_seconds_ += computing.seconds();
      report();
    }
    return progress();
  }

 private:
  [[nodiscard]] RunProgress progress() const {
    const Instant now = solver_.now();
    const double updates = solver_.updates_per_step() * static_cast<double>(now.step);
    return {now, solver_.fraction_done(), compute_seconds_, compute_seconds_ > 0 ? updates / compute_seconds_ : 0};
  }

  [[nodiscard]] std::int64_t batch_steps() const {
    const auto done = static_cast<double>(solver_.now().step);
    const double steps = compute_seconds_ > 0
                             ? kBatchSeconds * done / compute_seconds_
                             : std::min(kFirstBatchUpdates / solver_.updates_per_step(), kMostFirstBatchSteps);
    return std::max<std::int64_t>(1, std::llround(steps / solver_.steps_per_pass())) * solver_.steps_per_pass();
  }

  [[nodiscard]] Bound next_bound() const {
    const std::int64_t step = solver_.now().step;
    Bound bound{.step = std::min(step + batch_steps(), next_look_)};
    rows_.tighten(bound, step);
    snapshots_.tighten(bound, step);
    return bound;
  }

  void warn_of_limits(std::int64_t step) {
    for (const auto& [cadence, field] : {std::pair{&rows_, "series_every"}, {&snapshots_, "snapshot_every"}}) {
      if (cadence->first_dropped_at(step))
        sink_.warning(fmt::format("output.{} has reached its limit, and gives no more from step {}", field, step));
    }
  }

  void report() {
    const Instant now = solver_.now();
    sink_.progress(progress());
    warn_of_limits(now.step);
    const bool row_due = rows_.pass(solver_) || now.step == 0 || solver_.finished();
    const bool snapshot_due = snapshots_.pass(solver_);
    const bool look_due = now.step >= std::exchange(next_look_, solver_.next_look());
    if (!row_due && !snapshot_due && !look_due && since_observed_.seconds() < kObserveSeconds) return;

    const Observation observation = solver_.observe();
    for (const std::string& warning : observation.warnings) sink_.warning(warning);
    for (const FieldSummary& field : observation.fields) expect_finite(field, now);
    if (row_due) sink_.series_row(now, observation.series);
    if (snapshot_due) sink_.snapshot(now, solver_.fields());
    since_observed_.restart();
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
  Cadence rows_;
  Cadence snapshots_;
  double compute_seconds_ = 0;
  std::int64_t next_look_ = 0;
  Stopwatch since_observed_;
};

}  // namespace

RunProgress run(Solver& solver, const OutputPlan& plan, RunSink& sink) { return RunLoop(solver, plan, sink).run(); }

}  // namespace sim
