#include "server/runner/run_loop.h"

#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/core/stopwatch.h"

namespace sim {
namespace {

constexpr double kBatchSeconds = 0.1;       // between progress reports and chances to cancel
constexpr double kFirstBatchUpdates = 1e8;  // before the rate is known
constexpr double kMostFirstBatchSteps = 1e4;
constexpr double kObserveSeconds = 1;  // between looks for a blow-up, where no output is due sooner

bool falls_on(std::int64_t step, std::int64_t period) { return period > 0 && step % period == 0; }

class RunLoop {
 public:
  RunLoop(Solver& solver, const OutputPlan& plan, RunSink& sink) : solver_(solver), plan_(plan), sink_(sink) {}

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
    Bound bound{.step = step + batch_steps()};
    for (const std::int64_t period : {plan_.series_every, plan_.snapshot_every}) {
      if (period > 0) bound.step = std::min(bound.step, (step / period + 1) * period);
    }
    if (times_passed_ < plan_.snapshot_times.size()) bound.time = plan_.snapshot_times[times_passed_];
    return bound;
  }

  bool pass_snapshot_times() {
    const std::size_t before = times_passed_;
    while (times_passed_ < plan_.snapshot_times.size() && solver_.reached(plan_.snapshot_times[times_passed_]))
      ++times_passed_;
    return times_passed_ > before;
  }

  void report() {
    const Instant now = solver_.now();
    sink_.progress(progress());
    const bool row_due = now.step == 0 || solver_.finished() || falls_on(now.step, plan_.series_every);
    const bool snapshot_due = pass_snapshot_times() || falls_on(now.step, plan_.snapshot_every);
    if (!row_due && !snapshot_due && since_observed_.seconds() < kObserveSeconds) return;

    const Observation observation = solver_.observe();
    for (const std::string& warning : observation.warnings) sink_.warning(warning);
    for (const FieldSummary& field : observation.fields) expect_finite(field, now);
    if (row_due) sink_.series_row(now, observation.series);
    if (snapshot_due) sink_.snapshot(now, solver_.fields());
    since_observed_.restart();
  }

  void expect_finite(const FieldSummary& field, Instant now) const {
    if (field.summary.finite()) return;
    fail(Reason::kBlowUp, "{} is not finite at index {} by step {}, time {:g}; {}", field.name,
         format_shape(unravel(field.summary.first_non_finite, field.shape)), now.step, now.time,
         solver_.blow_up_advice());
  }

  Solver& solver_;
  const OutputPlan& plan_;
  RunSink& sink_;
  double compute_seconds_ = 0;
  std::size_t times_passed_ = 0;
  Stopwatch since_observed_;
};

}  // namespace

RunProgress run(Solver& solver, const OutputPlan& plan, RunSink& sink) { return RunLoop(solver, plan, sink).run(); }

}  // namespace sim
