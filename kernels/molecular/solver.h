#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "kernels/molecular/course.h"
#include "kernels/molecular/radial_distribution.h"
#include "kernels/molecular/system.h"

namespace sim::molecular {

/// Values that are worked out only if they are read.
template <class Real>
class LateArray : public ArraySource {
 public:
  LateArray(std::int64_t count, std::function<std::vector<double>()> make)
      : ArraySource({kPrecisionOf<Real>, {count}}), make_(std::move(make)) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    if (values_.empty()) std::ranges::copy(make_(), std::back_inserter(values_));
    copy_bytes(std::as_bytes(std::span(values_)).subspan(offset), out);
  }

 private:
  std::function<std::vector<double>()> make_;
  std::vector<Real> values_;
};

template <class Backend, class Real>
class MolecularSolver : public Solver {
 public:
  MolecularSolver(Problem problem, const Start& start)
      : problem_(std::move(problem)), ids_(start.ids), system_(backend_, problem_, start) {
    lists_.note_build(0, system_.first_build_seconds());
    sample_if_due();
  }

  void advance(Bound bound) override {
    const std::int64_t stop = problem_.time.pause_for(bound, step_);
    while (step_ < stop) {
      const bool one_by_one = std::is_same_v<Backend, CpuBackend> || instruments().watching();
      take_steps(std::min({stop, one_by_one ? step_ + 1 : lists_.next_look(step_), samples_.next_from(step_ + 1)}));
      sample_if_due();
    }
    backend_.synchronize();
  }

  [[nodiscard]] Instant now() const override { return {step_, problem_.time.time_at(step_)}; }
  [[nodiscard]] bool reached(double time) const override { return step_ >= problem_.time.first_reaching(time); }
  [[nodiscard]] bool finished() const override { return step_ == problem_.time.count; }
  [[nodiscard]] bool at_fork() const override { return step_ == problem_.time.whole_steps(); }
  [[nodiscard]] double fraction_done() const override { return problem_.time.fraction_at(step_); }
  [[nodiscard]] int steps_per_pass() const override { return 1; }
  [[nodiscard]] double updates_per_step() const override { return problem_.atoms.count; }
  [[nodiscard]] double effort_per_update() const override {
    return 1 + 4 * neighbours_within(problem_.atoms, problem_.reach(), problem_.atoms.density());
  }

  Observation observe() override {
    if (std::exchange(totalled_at_, step_) != step_) totals_ = system_.totals();
    Observation observation = thermodynamics_.observe(totals_, now());
    if (const auto warning = lists_.take_warning()) observation.warnings.push_back(*warning);
    return observation;
  }

  /// The energies are those that were last observed.
  [[nodiscard]] std::vector<Scalar> metrics() const override {
    std::vector<Scalar> all = system_.report().metrics();
    for (const auto& more : {thermodynamics_.metrics(totals_), lists_.metrics()})
      all.insert(all.end(), more.begin(), more.end());
    return all;
  }

  FieldSet fields() override {
    FieldSet all;
    for (const auto& [name, values] : {std::pair<const char*, const Real*>{"position", system_.positions()},
                                       {"velocity", system_.velocities()},
                                       {"force", system_.forces()}}) {
      all[name] = std::make_unique<DeviceArray<Backend, Real>>(backend_, values, shape());
    }
    all["rdf"] = std::make_unique<LateArray<Real>>(problem_.rdf.count, [this] {
      RadialSamples samples = samples_;
      if (samples.empty()) sample(samples);
      return samples.function();
    });
    return all;
  }

  [[nodiscard]] std::string blow_up_advice() const override {
    return "use a smaller time.step, or units in which the numbers are nearer 1";
  }

  void keep(Archive& archive) override {
    archive.keep("step", step_);
    system_.keep(archive);
    lists_.keep(archive);
    thermodynamics_.keep(archive);
    samples_.keep(archive);
  }

 private:
  [[nodiscard]] Shape shape() const { return {problem_.atoms.count, 3}; }

  [[nodiscard]] double length_of(int step) const {
    return step == problem_.time.count ? problem_.time.last_step : problem_.time.step;
  }

  // Goes to `last`, or to the step before it at which the device halts.
  void take_steps(std::int64_t last) {
    int step = static_cast<int>(step_) + 1;
    for (; step < last; ++step) {
      system_.drift(step, length_of(step));
      system_.kick(step, length_of(step));
    }
    system_.drift(step, length_of(step));
    const Alarm alarm = system_.alarm();
    step = std::min(step, alarm.halt_step);
    if (alarm.runaway_row != Alarm::kNone) fail_for_runaway(problem_, ids_.of(alarm.runaway_row), step);
    note("drifted_position", &System<Backend, Real>::positions);
    note("half_kicked_velocity", &System<Backend, Real>::velocities);
    if (lists_.is_due(step, alarm)) {
      const Stopwatch watch;
      system_.rebuild();
      lists_.note_build(step, watch.seconds());
    }
    system_.kick(step, length_of(step));
    note("force", &System<Backend, Real>::forces);
    step_ = step;
  }

  template <class Show>
  void note(const char* stage, Show show) {
    if (instruments().stages != nullptr) note_stage(backend_, stage, (system_.*show)(), shape());
  }

  void sample(RadialSamples& samples) { samples.add(count_pairs(backend_, problem_, system_.positions_in_box())); }

  void sample_if_due() {
    if (samples_.next_from(step_) == step_) sample(samples_);
  }

  Problem problem_;
  Ids ids_;
  Backend backend_;
  System<Backend, Real> system_;
  std::int64_t step_ = 0;
  Totals totals_ = system_.totals();
  std::int64_t totalled_at_ = 0;
  ListClock lists_{problem_};
  Thermodynamics thermodynamics_{problem_, kPrecisionOf<Real>, totals_};
  RadialSamples samples_{problem_};
};

template <class Backend, class Real>
std::unique_ptr<Solver> make_solver_on(const Problem& problem, const Start& start) {
  return std::make_unique<MolecularSolver<Backend, Real>>(problem, start);
}

extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, const Start&);
extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, const Start&);

}  // namespace sim::molecular
