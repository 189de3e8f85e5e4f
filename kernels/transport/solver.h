#pragma once

#include <memory>
#include <string>
#include <utility>

#include "kernels/solver/stepped_solver.h"
#include "kernels/transport/state.h"

namespace sim::transport {

// Values that are not finite end a solve as a divergence, so neither solver has a field to show.

/// A step is an iteration, and the time stays 0.
template <class Backend>
class SteadySolver final : public Solver {
 public:
  SteadySolver(std::unique_ptr<Setup> setup, Precision precision) : state_(std::move(setup), precision) {
    state_.system.assemble(state_.setup->forcing.flows, 0);
    state_.solve.start(state_.phi.get(), state_.equations.pose({}, {}, state_.system.diagonal()), /*must_move=*/false);
  }

  void advance(Bound bound) override {
    while (!finished() && now().step < bound.step) state_.solve.iterate();
  }

  [[nodiscard]] Instant now() const override { return {convergence().iterations(), 0}; }
  [[nodiscard]] bool reached(double /*time*/) const override { return false; }
  [[nodiscard]] bool finished() const override { return convergence().ended(); }
  [[nodiscard]] std::optional<Error> failure() const override { return state_.failure(); }
  [[nodiscard]] double fraction_done() const override { return convergence().fraction_done(); }
  [[nodiscard]] int steps_per_pass() const override { return 1; }
  [[nodiscard]] double updates_per_step() const override { return state_.cells.count; }
  [[nodiscard]] double effort_per_update() const override { return 20.0 * state_.setup->problem.sweeps; }
  [[nodiscard]] std::vector<Scalar> metrics() const override {
    return state_.metrics(now().step, state_.solve.corrections());
  }
  [[nodiscard]] std::string blow_up_advice() const override { return {}; }

  Observation observe() override {
    return state_.observation({{"relative_residual", convergence().residual()}}, now().step == 0);
  }
  FieldSet fields() override { return state_.fields(); }

  void keep(Archive& archive) override {
    state_.cells.keep(archive, "phi", state_.phi.get());
    state_.solve.keep(archive);
  }

 private:
  [[nodiscard]] const krylov::Convergence& convergence() const { return state_.solve.convergence(); }

  mutable State<Backend> state_;  // metrics() and failure() sum on its device
};

template <class Backend>
class UnsteadySolver final : public SteppedSolver {
 public:
  UnsteadySolver(const FixedSteps& time, std::unique_ptr<Setup> setup, Precision precision)
      : SteppedSolver(time), time_(time), state_(std::move(setup), precision) {
    backend().for_each(state_.cells.count, Copy<double>{state_.phi.get(), earlier_[0].get()});
  }

  [[nodiscard]] std::optional<Error> failure() const override { return failure_; }
  [[nodiscard]] double updates_per_step() const override { return state_.cells.count; }
  [[nodiscard]] double effort_per_update() const override { return 2000; }
  [[nodiscard]] std::vector<Scalar> metrics() const override { return state_.metrics(iterations_, corrections_); }
  [[nodiscard]] std::string blow_up_advice() const override { return {}; }

  Observation observe() override {
    const Summary phi = state_.summarise();
    const double total =
        backend().reduce(state_.cells.count, krylov::Dot{state_.equations.sizes(), state_.phi.get()}).first;
    return state_.observation({{"relative_residual", residual_}, {"total", total}, {"min", phi.min}, {"max", phi.max}},
                              now().step == 0);
  }

  FieldSet fields() override { return state_.fields(); }

 private:
  Backend& backend() { return state_.cells.backend; }

  // BDF2 starts with a step of backward Euler, and allows for a last step that is shorter.
  [[nodiscard]] TimeDerivative derivative_for(double length) const {
    const double ratio = state_.setup->problem.second_order_in_time && now().step > 0 ? length / time_.step : 0;
    return {(1 + 2 * ratio) / (1 + ratio) / length, -(1 + ratio) / length, ratio * ratio / (1 + ratio) / length};
  }

  void take_step(double length) override {
    const Forcing::Changes changes = state_.setup->forcing.move_to(time_.time_at(now().step + 1));
    state_.equations.upload(state_.setup->forcing, changes);
    const TimeDerivative derivative = derivative_for(length);
    if (std::exchange(assembled_rate_, derivative[0]) != derivative[0] || changes.flows)
      state_.system.assemble(state_.setup->forcing.flows, derivative[0]);
    std::swap(earlier_[0], earlier_[1]);
    backend().for_each(state_.cells.count, Copy<double>{state_.phi.get(), earlier_[0].get()});

    // Or a phi that changes by less than the tolerance in each step would never change.
    const double b_norm =
        state_.equations.pose(derivative, {earlier_[0].get(), earlier_[1].get()}, state_.system.diagonal());
    Solve<Backend>& solve = state_.solve;
    corrections_ -= solve.corrections();
    for (solve.start(state_.phi.get(), b_norm, /*must_move=*/true); !solve.convergence().ended();) solve.iterate();
    corrections_ += solve.corrections();
    iterations_ += solve.convergence().iterations();
    residual_ = solve.convergence().residual();
    if (const std::optional<Error> error = state_.failure())
      failure_.emplace(error->reason(), "the solve of step " + std::to_string(now().step + 1) + ": " + error->what());
  }

  void wait() override { backend().synchronize(); }

  void keep_state(Archive& archive) override {
    state_.cells.keep(archive, "phi", state_.phi.get());
    if (state_.setup->problem.second_order_in_time) state_.cells.keep(archive, "earlier_phi", earlier_[0].get());
    archive.keep("iterations", iterations_);
    archive.keep("corrections", corrections_);
    archive.keep("residual", residual_);
  }

  FixedSteps time_;
  mutable State<Backend> state_;  // metrics() sums on its device
  std::array<typename Cells<Backend>::Vector, 2> earlier_ = {state_.cells.new_vector(), state_.cells.new_vector()};
  double assembled_rate_ = 0;
  std::int64_t iterations_ = 0;
  std::int64_t corrections_ = 0;
  double residual_ = 0;
  std::optional<Error> failure_;
};

template <class Backend>
std::unique_ptr<Solver> make_solver_on(std::unique_ptr<Setup> setup, Precision precision) {
  if (const std::optional<FixedSteps> time = setup->problem.unsteady)
    return std::make_unique<UnsteadySolver<Backend>>(*time, std::move(setup), precision);
  return std::make_unique<SteadySolver<Backend>>(std::move(setup), precision);
}

extern template std::unique_ptr<Solver> make_solver_on<CudaBackend>(std::unique_ptr<Setup>, Precision);

}  // namespace sim::transport
