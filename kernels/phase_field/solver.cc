#include <algorithm>
#include <cmath>

#include "kernels/core/fail.h"
#include "kernels/device/devices.h"
#include "kernels/phase_field/diagnosis.h"
#include "kernels/phase_field/difference_solver.h"
#include "kernels/phase_field/linear_term.h"
#include "kernels/phase_field/schemes.h"

namespace sim::phase_field {
namespace {

// As shares of the time so far: no step may be shorter than the first, and few in a row than the second.
constexpr double kShortestStep = 1e-14;
constexpr double kCrawlingStep = 1e-9;
constexpr int kMostCrawlingSteps = 1000;

// A step to the side that errs by this many tolerances shows that the full step has jumped over something.
constexpr double kSideErrorThatRejects = 10;

// What fixed and adaptive steps share.
class PhaseFieldSolver : public Solver {
 public:
  PhaseFieldSolver(Problem given, Target target, const ArrayOpener& open_array)
      : problem(std::move(given)),
        integrator(problem, target, open_array),
        diagnosis(problem, target.precision, integrator) {}

  [[nodiscard]] int steps_per_pass() const override { return 1; }
  [[nodiscard]] double updates_per_step() const override { return static_cast<double>(problem.grid.cell_count()); }

  [[nodiscard]] std::int64_t next_look() const override { return look_after(now().step); }

  Observation observe() override {
    Observation observation = observation_of(integrator.view(now()), updates_per_step());
    observation.warnings = diagnosis.new_warnings(now());
    return observation;
  }

  FieldSet fields() override { return integrator.fields(now()); }

  [[nodiscard]] std::vector<Scalar> metrics() const override {
    return {{"kernels_compiled", static_cast<double>(kernels_compiled() - compiled_before_)}};
  }

  [[nodiscard]] std::string blow_up_advice() const override { return advice_on_blow_up(diagnosis.step_advice()); }

 private:
  std::int64_t compiled_before_ = kernels_compiled();

 protected:
  const Problem problem;
  Integrator integrator;
  Diagnosis diagnosis;
};

class FixedStepSolver final : public PhaseFieldSolver {
 public:
  using PhaseFieldSolver::PhaseFieldSolver;

  void advance(Bound bound) override {
    const std::int64_t target = time_.pause_for(bound, step_);
    const std::int64_t whole = std::max(step_, std::min(target, time_.whole_steps()));
    integrator.take({step_, {}, time_.step}, whole - step_);
    step_ = whole;
    if (step_ < target) {
      integrator.take({step_, now(), time_.last_step}, 1);
      ++step_;
    }
    integrator.synchronize();
  }

  [[nodiscard]] Instant now() const override { return {step_, time_.time_at(step_)}; }
  [[nodiscard]] bool reached(double time) const override { return step_ >= time_.first_reaching(time); }
  [[nodiscard]] bool finished() const override { return step_ == time_.count; }
  [[nodiscard]] bool at_fork() const override { return step_ == time_.whole_steps(); }
  [[nodiscard]] double fraction_done() const override { return time_.fraction_at(step_); }

  void keep(Archive& archive) override {
    archive.keep("step", step_);
    integrator.keep(archive, /*aside=*/false);
    diagnosis.keep(archive);
  }

 private:
  FixedSteps time_ = std::get<FixedSteps>(problem.time);
  std::int64_t step_ = 0;
};

// A time at which output is due is reached by a step to the side, which the run does not go on from. So the output that
// is asked for changes the count of steps, and no bit of the answer.
class AdaptiveSolver final : public PhaseFieldSolver {
 public:
  AdaptiveSolver(const Problem& given, Target target, const ArrayOpener& open_array)
      : PhaseFieldSolver(given, target, open_array) {
    check_tolerance(time_.tolerance, target.precision, integrator.view(now_).fields);
  }

  void advance(Bound bound) override {
    while (!finished() && now_.step < bound.step && !reached(bound.time)) {
      take_step(bound.time);
      if (bound.fork && at_fork()) break;
    }
    integrator.synchronize();
  }

  [[nodiscard]] Instant now() const override { return now_; }
  [[nodiscard]] bool reached(double time) const override { return now_.time >= time; }
  [[nodiscard]] bool finished() const override { return reached(time_.end); }
  [[nodiscard]] bool at_fork() const override {
    return !finished() && !aside() && control_.proposal() >= time_.end - accepted_time_;
  }
  [[nodiscard]] double fraction_done() const override { return finished() ? 1 : now_.time / time_.end; }

  [[nodiscard]] std::vector<Scalar> metrics() const override {
    std::vector<Scalar> all = PhaseFieldSolver::metrics();
    all.push_back({"rejected_steps", static_cast<double>(control_.rejections())});
    return all;
  }

  void keep(Archive& archive) override {
    archive.keep("step", now_.step);
    archive.keep("time", now_.time);
    archive.keep("accepted_time", accepted_time_);
    archive.keep("crawling_steps", crawling_steps_);
    control_.keep(archive);
    integrator.keep(archive, aside());
    diagnosis.keep(archive);
  }

 private:
  [[nodiscard]] bool aside() const { return now_.time != accepted_time_; }

  Integrator::StepError attempt(double length) { return integrator.attempt({now_.step, accepted_time_}, length); }

  void take_step(double pause) {
    if (now_.step == kMaxSteps) refuse("time.tolerance: the run needs more steps than the limit of {}", kMaxSteps);
    while (!try_step(pause)) continue;
    ++now_.step;
  }

  bool try_step(double pause) {
    const double left = time_.end - accepted_time_;
    const double length = std::min(control_.proposal(), left);
    const double arrival = length == left ? time_.end : accepted_time_ + length;
    const Integrator::StepError error = attempt(length);
    if (error.share_of_tolerance > 1) return reject(length, error);
    if (pause < arrival) {
      const Integrator::StepError side = attempt(pause - accepted_time_);
      if (side.share_of_tolerance > kSideErrorThatRejects) return reject(pause - accepted_time_, side);
      now_.time = pause;
      return true;
    }
    crawling_steps_ = length < kCrawlingStep * accepted_time_ ? crawling_steps_ + 1 : 0;
    if (crawling_steps_ > kMostCrawlingSteps) give_up(*error.field, length);
    integrator.accept();
    control_.accept(error.share_of_tolerance);
    now_.time = accepted_time_ = arrival;
    return true;
  }

  bool reject(double length, const Integrator::StepError& error) {
    control_.reject(length, error.share_of_tolerance);
    const double scale = std::max(accepted_time_, kShortestStep * time_.first_step);
    if (control_.proposal() < kShortestStep * scale) give_up(*error.field, control_.proposal());
    return false;
  }

  [[noreturn]] void give_up(const Field& field, double length) const {
    fail(Reason::kBlowUp,
         "{} cannot be stepped within time.tolerance after step {}, time {:g}, as the steps have shrunk to {:.2g}; see "
         "that it stays bounded, and where each formula is defined, as log and sqrt need",
         field.name, now_.step, now_.time, length);
  }

  AdaptiveSteps time_ = std::get<AdaptiveSteps>(problem.time);
  StepControl control_{time_.first_step, std::min(time_.longest_step, longest_step(problem)),
                       error_order(problem.scheme)};
  Instant now_;
  double accepted_time_ = 0;
  int crawling_steps_ = 0;
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Problem& problem, Target target, const ArrayOpener& open_array) {
  if (problem.by_differences) return make_difference_solver(problem, target, open_array);
  check_step(problem);
  if (problem.adaptive()) return std::make_unique<AdaptiveSolver>(problem, target, open_array);
  return std::make_unique<FixedStepSolver>(problem, target, open_array);
}

}  // namespace sim::phase_field
