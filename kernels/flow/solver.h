#pragma once

#include <memory>
#include <string>
#include <utility>

#include "kernels/device/device_array.h"
#include "kernels/flow/measures.h"
#include "kernels/flow/stepper.h"
#include "kernels/solver/stepped_solver.h"

namespace sim::flow {

template <class Backend, class Real>
class FlowSolver : public SteppedSolver {
 public:
  FlowSolver(Problem problem, const ArrayOpener& open_array)
      : SteppedSolver(problem.time), problem_(std::move(problem)), stepper_(backend_, problem_, open_array) {
    backend_.synchronize();
  }

  [[nodiscard]] double updates_per_step() const override { return static_cast<double>(grid().cell_count()); }
  [[nodiscard]] std::int64_t next_look() const override {
    return (now().step / kStepsBetweenLooks + 1) * kStepsBetweenLooks;
  }

  [[nodiscard]] std::optional<Error> failure() const override {
    const std::optional<Error>& failure = stepper_.failure();
    if (!failure) return std::nullopt;
    const std::string place = "step " + std::to_string(now().step);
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
    if (now().step <= time().whole_steps()) show_pressure(0.5);
    FieldSet all;
    for (const auto& [name, values] : {std::pair{"u", u_.get()}, {"v", v_.get()}, {"pressure", pressure_.get()}})
      all[name] = std::make_unique<DeviceArray<Backend, Real>>(backend_, values, grid().shape());
    return all;
  }

  [[nodiscard]] std::string blow_up_advice() const override { return kBlowUpAdvice; }

 private:
  static constexpr std::int64_t kStepsBetweenLooks = 16;  // fewer than an instability needs to overflow

  void take_step(double length) override {
    // The pressure of a very short step would be mostly rounding, divided by its length.
    if (now().step == time().whole_steps()) show_pressure(0.5 + length / time().step);
    stepper_.step(now(), length);
  }

  void wait() override { backend_.synchronize(); }

  void keep_state(Archive& archive) override {
    archive.keep("warned_of_walls", warned_of_walls_);
    archive.keep("warned_of_speed", warned_of_speed_);
    stepper_.keep(archive);
  }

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
