#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "kernels/device/replay.h"
#include "kernels/euler/course.h"
#include "kernels/euler/setup.h"
#include "kernels/euler/stepper.h"

namespace sim::euler {

template <class Backend, class G>
class EulerSolver : public Solver {
 public:
  EulerSolver(Problem problem, const Setup& setup)
      : problem_(std::move(problem)),
        stepper_(backend_, problem_, setup.domain, setup.start),
        points_(setup.domain.points),
        warnings_{setup.domain.warning, course_.warn_of_low_mach()},
        mesh_seconds_(setup.seconds) {
    if (course_.wants_residual()) course_.record(residual());
    backend_.synchronize();
  }

  void advance(Bound bound) override {
    if (problem_.unsteady) bound = {.step = problem_.unsteady->pause_for(bound, now().step)};
    while (!finished() && now().step < bound.step) {
      take_steps(now().step, course_.next_stop(bound));
      if (const FirstFault first = stepper_.first_fault(); first.point >= 0)
        course_.record(first, name_point(points_, G::kAxes, first.point));
      if (course_.wants_residual()) course_.record(residual());
    }
  }

  [[nodiscard]] Instant now() const override { return course_.now(); }
  [[nodiscard]] bool reached(double time) const override { return course_.reached(time); }
  [[nodiscard]] bool finished() const override { return course_.finished(); }
  [[nodiscard]] std::optional<Error> failure() const override { return course_.failure(); }
  [[nodiscard]] bool at_fork() const override { return course_.at_fork(); }
  [[nodiscard]] double fraction_done() const override { return course_.fraction_done(); }
  [[nodiscard]] double updates_per_step() const override { return static_cast<double>(stepper_.report().edges); }

  // A batch on a large mesh would take a CPU too long to wait for.
  [[nodiscard]] int steps_per_pass() const override {
    return std::is_same_v<Backend, CpuBackend> && updates_per_step() > 1e5 ? 1 : kStepsABatch;
  }

  /// It has no field to show: the state is always physical.
  Observation observe() override {
    Observation observation;
    if (problem_.unsteady) {
      observation.series = {{"mass", totals().mass}, {"energy", totals().energy}};
    } else {
      observation.series = {{"relative_residual", residual()}};
    }
    if (problem_.has_forces()) {
      const double speed = mesh::length(problem_.free_velocity);
      const double scale = speed * speed / 2 * problem_.reference_area;
      const Sums forces = stepper_.forces_along(problem_.lift_direction, problem_.free_velocity);
      observation.series.push_back({"lift", forces.first / scale});
      observation.series.push_back({"drag", forces.second / speed / scale});
    }
    warnings_.push_back(course_.warn_of_speed(totals().crossings));
    for (const auto& text : std::exchange(warnings_, {})) {
      if (text) observation.warnings.push_back(*text);
    }
    return observation;
  }

  [[nodiscard]] std::vector<Scalar> metrics() const override {
    std::vector<Scalar> all = stepper_.report().metrics();
    all.push_back({"points", static_cast<double>(points_.size())});
    all.push_back({"mesh_seconds", mesh_seconds_});
    if (!problem_.unsteady) all.push_back({"iterations", static_cast<double>(now().step)});
    return all;
  }

  FieldSet fields() override { return stepper_.fields(); }
  [[nodiscard]] std::string blow_up_advice() const override { return course_.advice(); }

  void keep(Archive& archive) override {
    course_.keep(archive);
    stepper_.keep(archive);
    if (!archive.restoring()) return;
    totals_.reset();
    warnings_.clear();  // which the checkpoint has
  }

 private:
  void take_steps(std::int64_t first, std::int64_t end) {
    const auto queue = [this, first, end] {
      for (std::int64_t step = first; step < end; ++step)
        stepper_.step(static_cast<int>(step % kStepsABatch), course_.length_of(step));
    };
    const bool whole = end - first == kStepsABatch && course_.length_of(end - 1) == course_.length_of(0);
    whole ? batch_.run(backend_, queue) : queue();
    course_.move_to(end);
    totals_.reset();
  }

  const Totals& totals() { return totals_ ? *totals_ : totals_.emplace(stepper_.totals()); }
  double residual() { return std::sqrt(totals().imbalance / totals().points); }

  Problem problem_;
  Backend backend_;
  Stepper<Backend, G> stepper_;
  Course course_{problem_, kPrecisionOf<typename G::Real>};
  Replay batch_;
  std::optional<Totals> totals_;  // of the present state
  std::vector<mesh::Point> points_;
  std::vector<std::optional<std::string>> warnings_;
  double mesh_seconds_;
};

template <class Backend, class Real>
std::unique_ptr<Solver> make_solver_on(const Problem& problem, const Setup& setup) {
  if (setup.domain.dimensions == 2) return std::make_unique<EulerSolver<Backend, Gas<Real, 2>>>(problem, setup);
  return std::make_unique<EulerSolver<Backend, Gas<Real, 3>>>(problem, setup);
}

extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, const Setup&);
extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, const Setup&);

}  // namespace sim::euler
