#pragma once

#include <algorithm>
#include <limits>
#include <list>
#include <memory>
#include <utility>

#include "kernels/advection/problem.h"
#include "kernels/advection/stepper.h"
#include "kernels/ranks/exchange.h"
#include "kernels/solver/load_input.h"

namespace sim::advection {

template <class Real>
struct StillTheFrame {
  Region moving;
  Real* velocity;

  SIM_HOST_DEVICE void operator()(std::int64_t cell) const {
    if (!moving.contains(cell)) velocity[cell] = 0;
  }
};

template <class Backend, class Real, class Scheme = Stepper<Backend, Real>>
class AdvectionSolver : public Solver {
 public:
  AdvectionSolver(const Problem& problem, Ranks* ranks, const ArrayOpener& open_array)
      : domain_(subdomain_of(problem, ranks)), time_(problem.time) {
    domain_.is_split() ? plan_parts() : plan_whole();
    const double largest_u = load_velocity(problem.u, open_array, u_.get());
    check_courant(problem, largest_u, load_velocity(problem.v, open_array, v_.get()));
    first_ink_ = load_input(backend_, problem.ink, domain_, open_array, ink_.get());
    backend_.for_each(domain_.count(), Copy<Real>{ink_.get(), next_.get()});  // passes never write the frame
    backend_.synchronize();
  }

  void advance(Bound bound) override {
    const std::int64_t target = time_.pause_for(bound, step_);
    const std::int64_t whole = std::min(target, time_.whole_steps());
    while (step_ < whole)
      take_pass(static_cast<int>(std::min<std::int64_t>(steps_per_pass(), whole - step_)), time_.step);
    if (step_ < target) take_pass(1, time_.last_step);
    backend_.synchronize();
  }

  [[nodiscard]] Instant now() const override { return {step_, time_.time_at(step_)}; }
  [[nodiscard]] bool reached(double time) const override { return step_ >= time_.first_reaching(time); }
  [[nodiscard]] bool finished() const override { return step_ == time_.count; }
  [[nodiscard]] bool at_fork() const override { return step_ == time_.whole_steps(); }
  [[nodiscard]] double fraction_done() const override { return time_.fraction_at(step_); }

  [[nodiscard]] int steps_per_pass() const override { return steps_per_pass_; }
  /// As the GPU Challenge counted them, on periodic grids too.
  [[nodiscard]] double updates_per_step() const override {
    return static_cast<double>(grid_.cells[0] - 2 * kReach) * (grid_.cells[1] - 2 * kReach);
  }

  Observation observe() override {
    const Summary ink = summarise(ink_.get());
    const double mean = ink.sum / static_cast<double>(grid_.cell_count());
    Observation observation{
        {{"ink", grid_.shape(), ink}}, {{"mean_ink", mean}, {"min_ink", ink.min}, {"max_ink", ink.max}}, {}};
    if (const auto warning = warn_of_growth(first_ink_, ink, step_); warning && !std::exchange(warned_, true)) {
      observation.warnings.push_back(*warning);
    }
    return observation;
  }

  FieldSet fields() override {
    FieldSet all;
    all["ink"] = open_field(backend_, domain_, ink_.get());
    return all;
  }

  [[nodiscard]] std::string blow_up_advice() const override {
    if (first_ink_.largest_magnitude() > std::numeric_limits<Real>::max() / 2)
      return "the ink started too near the largest number of its precision, so scale it down";
    return kRoughFlowAdvice;
  }

  void keep(Archive& archive) override {
    archive.keep("step", step_);
    archive.keep("warned_of_growth", warned_);
    keep_field(archive, "ink", backend_, domain_, ink_.get());
  }

 private:
  using Buffer = typename Backend::template Buffer<Real>;

  struct Part {
    Part(Backend& backend, const Region& cells, Surroundings surroundings)
        : region(cells), stepper(backend, cells, surroundings) {}

    Region region;
    Scheme stepper;
  };

  Buffer allocate_field() { return backend_.template allocate<Real>(domain_.count()); }
  Summary summarise(const Real* field) { return reduce_over(backend_, domain_, Summarise<Real>{field}); }

  void plan_whole() {
    steps_per_pass_ = inner_.emplace_back(backend_, moving_, Surroundings::kStill).stepper.steps_per_pass();
  }

  void plan_parts() {
    const auto add = [&](std::list<Part>& parts, const Cuboid& cells) {
      const Region region = moving_.within(cells);
      if (region.width() == 0 || region.height() == 0) return;
      const Scheme& stepper = parts.emplace_back(backend_, region, Surroundings::kMoving).stepper;
      steps_per_pass_ = std::min(steps_per_pass_, stepper.steps_per_pass());
    };
    const Cuboid inner = domain_.within(-domain_.halo());
    add(inner_, inner);
    for (const Cuboid& piece : without(domain_.within(0), inner)) add(rim_, piece);
    steps_per_pass_ = static_cast<int>(domain_.ranks().least(steps_per_pass_));
    halo_ = halo_exchange(domain_, kReach * steps_per_pass_, kPrecisionOf<Real>);
  }

  /// Returns the largest speed that moves ink.
  double load_velocity(const InputField& input, const ArrayOpener& open_array, Real* out) {
    load_input(backend_, input, domain_, open_array, out);
    backend_.for_each(domain_.count(), StillTheFrame<Real>{moving_, out});
    return summarise(out).largest_magnitude();
  }

  void take_pass(int steps, double step) {
    // Finite even where a still axis has cells so thin that the ratio overflows Real.
    const auto over = [&](double spacing) {
      return static_cast<Real>(std::min<double>(step / spacing, std::numeric_limits<Real>::max()));
    };
    const Timer timer("advection pass", 4.0 * sizeof(Real) * static_cast<double>(domain_.count()));
    const auto run = [&](Part& part) {
      part.stepper.run({part.region, ink_.get(), u_.get(), v_.get(), next_.get(), over(grid_.spacing[0]),
                        over(grid_.spacing[1]), steps});
    };
    halo_.start(ink_.get(), ink_.get());
    std::ranges::for_each(inner_, run);
    halo_.finish();
    std::ranges::for_each(rim_, run);
    std::swap(ink_, next_);
    step_ += steps;
  }

  Subdomain domain_;
  Grid grid_ = domain_.whole();
  FixedSteps time_;
  Region moving_ = Region::moving_part_of(domain_);
  Backend backend_;
  std::list<Part> inner_;  // which needs no halo, and so moves while that is on its way
  std::list<Part> rim_;
  int steps_per_pass_ = kMostSteps;
  Exchange halo_;
  Buffer ink_ = allocate_field();
  Buffer next_ = allocate_field();
  Buffer u_ = allocate_field();
  Buffer v_ = allocate_field();
  Summary first_ink_;
  std::int64_t step_ = 0;
  bool warned_ = false;
};

template <class Backend, class Real>
std::unique_ptr<Solver> make_solver_on(const Problem& problem, Ranks* ranks, const ArrayOpener& open_array) {
  return std::make_unique<AdvectionSolver<Backend, Real>>(problem, ranks, open_array);
}

extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, Ranks*, const ArrayOpener&);
extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, Ranks*, const ArrayOpener&);

}  // namespace sim::advection
