// The stage PREPARE.

#include <algorithm>
#include <cmath>

#include "kernels/advection/first_order.h"
#include "kernels/core/fail.h"
#include "kernels/field/difference.h"
#include "proto/spec/contests.h"
#include "proto/spec/messages.h"
#include "server/judge/desk.h"
#include "server/runner/run_loop.h"

namespace sim::judge {
namespace {

// The reference, the same in float32, and two first-order schemes.
constexpr int kSolves = 4;

class Preparation : public RunSink {
 public:
  Preparation(const Desk& desk, worker::v1::ReportOutcomeRequest& outcome) : desk_(desk), outcome_(outcome) {}

  void prepare(worker::v1::PreparedProblem& prepared) {
    round_inputs(prepared);
    reference_ = within("the reference", [&] {
      const std::unique_ptr<Solver> solver = make_solver(problem_, {device_, Precision::kFloat64}, open_);
      run(*solver, {}, *this);
      all_zero_ = solver->observe().fields.at(0).summary.largest_magnitude() == 0;
      return desk_.upload(*solver->fields().at("ink"));
    });
    *prepared.mutable_reference() = spec::to_message(reference_);
    prepared.set_zeros_error(all_zero_ ? 0 : 1);
    prepared.set_unchanged_error(error_of(*open_(spec::from_message(prepared.ink()))));
    prepared.set_float32_error(error_after(make_solver(problem_, {device_, Precision::kFloat32}, open_)));
    const double bilinear = first_order_error(advection::FirstOrder::kBilinear);
    prepared.set_first_order_error(std::min(bilinear, first_order_error(advection::FirstOrder::kUpwind)));
  }

  bool cancelled() override {
    desk_.tend();
    return false;
  }

  bool pause(const Pause& /*pause*/) override { return true; }

  void progress(const RunProgress& latest) override {
    v1::Progress progress;
    progress.set_step(static_cast<int>(latest.now.step));
    progress.set_fraction_done((solves_done_ + latest.fraction_done) / kSolves);
    desk_.report(progress);
  }

  void warning(const std::string& text) override {
    if (solves_done_ == 0) outcome_.add_warnings(text);
  }

  void series_row(Instant /*now*/, const std::vector<Scalar>& /*values*/) override {}
  void stage(const std::string& /*name*/, ArraySource& /*values*/) override {}
  void snapshot(Instant /*now*/, FieldSet /*fields*/) override {}

 private:
  // The reference is for exactly the floats that programs get.
  void round_inputs(worker::v1::PreparedProblem& prepared) {
    for (const auto& [input, array] : {std::pair{&problem_.u, prepared.mutable_u()},
                                       {&problem_.v, prepared.mutable_v()},
                                       {&problem_.ink, prepared.mutable_ink()}}) {
      const StoredArray stored =
          desk_.upload(*in_precision(Precision::kFloat32, open_input(*input, problem_.grid, open_)));
      *array = spec::to_message(stored);
      input->source = stored;
      input->map.clear();
      desk_.tend();
    }
    prepared.set_dx(static_cast<float>(problem_.grid.spacing[0]));
    prepared.set_dy(static_cast<float>(problem_.grid.spacing[1]));
    prepared.set_dt(static_cast<float>(problem_.time.step));
    prepared.set_steps(static_cast<int>(problem_.time.count));
    problem_.grid.spacing = {prepared.dx(), prepared.dy(), 0};
    problem_.time = FixedSteps::counted(prepared.dt(), prepared.steps());
  }

  [[nodiscard]] double error_of(ArraySource& answer) const {
    return measure_difference(answer, *open_(reference_)).max_relative_error;
  }

  double error_after(const std::unique_ptr<Solver>& solver) try {
    ++solves_done_;
    run(*solver, {}, *this);
    return error_of(*solver->fields().at("ink"));
  } catch (const Error& error) {
    if (error.reason() != Reason::kBlowUp) throw;
    return HUGE_VAL;
  }

  double first_order_error(advection::FirstOrder scheme) {
    return error_after(make_first_order_solver(problem_, scheme, device_, open_));
  }

  const Desk& desk_;
  worker::v1::ReportOutcomeRequest& outcome_;
  DeviceKind device_ = desk_.gpu_ids.empty() ? DeviceKind::kCpu : DeviceKind::kGpu;
  ArrayOpener open_ = [this](const StoredArray& array) { return desk_.open("", array); };
  advection::Problem problem_ = std::get<advection::Problem>(spec::interpret(desk_.lease.problem()).model);
  StoredArray reference_;
  bool all_zero_ = false;
  int solves_done_ = 0;
};

}  // namespace

void prepare_problem(const Desk& desk, worker::v1::ReportOutcomeRequest& outcome) {
  worker::v1::PreparedProblem prepared;
  Preparation(desk, outcome).prepare(prepared);
  spec::to_results(prepared, *outcome.mutable_fields(), *outcome.mutable_metrics());
  try {
    expect_sandbox(desk, !desk.gpu_ids.empty());
  } catch (const Error& error) {
    if (error.reason() != Reason::kJudgeFault) throw;
    outcome.add_warnings(fmt::format("nothing can be graded yet, as {}", error.what()));
  }
}

}  // namespace sim::judge
