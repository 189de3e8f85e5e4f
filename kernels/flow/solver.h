#pragma once

#include <memory>
#include <string>
#include <utility>

#include "kernels/device/device_array.h"
#include "kernels/flow/measures.h"
#include "kernels/flow/stepper.h"

namespace sim::flow {

template <class Backend, class Real>
class FlowSolver : public Solver {
 public:
  FlowSolver(Problem problem, const ArrayOpener& open_array)
      : problem_(std::move(problem)), stepper_(backend_, problem_, open_array) {
    backend_.synchronize();
  }

  void advance(Bound bound) override {
    const std::int64_t target = time().pause_for(bound, step_);
    for (; step_ < target && !stepper_.failure(); ++step_) {
      const bool whole = step_ < time().whole_steps();
      // The pressure of a very short step would be mostly rounding, divided by its length.
      if (!whole) show_pressure(0.5 + time().last_step / time().step);
      stepper_.step(now(), whole ? time().step : time().last_step);
    }
    backend_.synchronize();
  }

  [[nodiscard]] Instant now() const override { return {step_, time().time_at(step_)}; }
  [[nodiscard]] bool reached(double moment) const override { return step_ >= time().first_reaching(moment); }
  [[nodiscard]] bool finished() const override { return step_ == time().count || stepper_.failure(); }
  [[nodiscard]] bool at_fork() const override { return step_ == time().whole_steps() && !stepper_.failure(); }
  [[nodiscard]] double fraction_done() const override { return time().fraction_at(step_); }
  [[nodiscard]] int steps_per_pass() const override { return 1; }
  [[nodiscard]] double updates_per_step() const override { return static_cast<double>(grid().cell_count()); }
  [[nodiscard]] std::int64_t next_look() const override {
    return (step_ / kStepsBetweenLooks + 1) * kStepsBetweenLooks;
  }

  [[nodiscard]] std::optional<Error> failure() const override {
    const std::optional<Error>& failure = stepper_.failure();
    if (!failure) return std::nullopt;
    const std::string place = "step " + std::to_string(step_);
    // The solvers do not diverge on this equation unless its right-hand side overflows.
    if (failure->reason() == Reason::kDiverged)
      return Error(Reason::kBlowUp, "the velocity has overflowed by " + place + "; " + kBlowUpAdvice);
    return Error(failure->reason(), "the pressure of " + place + ": " + failure->what());
  }

  Observation observe() override {
    const Measures measures = measure();
    // The pressure spreads a NaN over the whole grid at once, so its place would say nothing.
    Observation observation{{{"the velocity", {}, Summary::of(measures.squares, 0)}},
                            {{"kinetic_energy", measures.squares * grid().cell_volume() / 2},
                             {"max_speed", std::sqrt(measures.speed_squared)},
                             {"max_divergence", measures.divergence}},
                            {}};
    if (const auto& warning = stepper_.warning(); warning && !std::exchange(warned_of_walls_, true))
      observation.warnings.push_back(*warning);
    if (warned_of_speed_ || !std::isfinite(measures.squares)) return observation;
    if (const auto warning = warn_of_speed(problem_, measures.cells_per_time, now())) {
      observation.warnings.push_back(*warning);
      warned_of_speed_ = true;
    }
    return observation;
  }

  [[nodiscard]] std::vector<Scalar> metrics() const override {
    return {{"pressure_iterations", static_cast<double>(stepper_.pressure_iterations())}};
  }

  FieldSet fields() override {
    measure();
    if (step_ <= time().whole_steps()) show_pressure(0.5);
    FieldSet all;
    for (const auto& [name, values] : {std::pair{"u", u_.get()}, {"v", v_.get()}, {"pressure", pressure_.get()}})
      all[name] = std::make_unique<DeviceArray<Backend, Real>>(backend_, values, grid().shape());
    return all;
  }

  [[nodiscard]] std::string blow_up_advice() const override { return kBlowUpAdvice; }

  void keep(Archive& archive) override {
    archive.keep("step", step_);
    archive.keep("warned_of_walls", warned_of_walls_);
    archive.keep("warned_of_speed", warned_of_speed_);
    stepper_.keep(archive);
  }

 private:
  static constexpr std::int64_t kStepsBetweenLooks = 16;  // fewer than an instability needs to overflow

  [[nodiscard]] const Grid& grid() const { return problem_.grid; }
  [[nodiscard]] const FixedSteps& time() const { return problem_.time; }

  Measures measure() {
    return backend_.reduce(
        grid().cell_count(),
        Measure<Real>{{grid().cells}, stepper_.per_length(), stepper_.velocity(), {u_.get(), v_.get()}});
  }

  void show_pressure(double steps_on) {
    backend_.for_each(grid().cell_count(),
                      Extrapolate<Real>{steps_on, stepper_.earlier_pressure(), stepper_.pressure(), pressure_.get()});
  }

  Problem problem_;
  Backend backend_;
  Stepper<Backend, Real> stepper_;
  BufferOf<Backend, Real> u_ = backend_.template allocate<Real>(grid().cell_count());
  BufferOf<Backend, Real> v_ = backend_.template allocate<Real>(grid().cell_count());
  BufferOf<Backend, Real> pressure_ = backend_.template allocate<Real>(grid().cell_count());
  std::int64_t step_ = 0;
  bool warned_of_walls_ = false;
  bool warned_of_speed_ = false;
};

template <class Backend, class Real>
std::unique_ptr<Solver> make_solver_on(const Problem& problem, const ArrayOpener& open_array) {
  return std::make_unique<FlowSolver<Backend, Real>>(problem, open_array);
}

extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, const ArrayOpener&);
extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, const ArrayOpener&);

}  // namespace sim::flow
