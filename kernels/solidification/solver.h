#pragma once

#include <memory>
#include <utility>

#include "kernels/device/tabulate.h"
#include "kernels/solidification/measures.h"
#include "kernels/solidification/nuclei.h"
#include "kernels/solidification/stamp.h"
#include "kernels/solidification/step.h"
#include "kernels/solver/load_input.h"
#include "kernels/solver/stepped_solver.h"

namespace sim::solidification {

template <class Backend, class Real>
class SolidificationSolver : public SteppedSolver {
 public:
  SolidificationSolver(Problem problem, const ArrayOpener& open_array)
      : SteppedSolver(problem.time), problem_(std::move(problem)) {
    plane_.untouched = untouched_.get();
    check_step(problem_, load_input(backend_, problem_.temperature, grid(), open_array, state_.temperature));
    backend_.for_each(plane_.tiles(), Fill<int>{1, plane_.untouched});
    backend_.for_each(cells(), Fill<Real>{-1, state_.phase});
    backend_.for_each(cells(), Fill<Real>{kNoOrientation, state_.orientation});
    for (const Nucleus& nucleus : first_nuclei(problem_)) add(nucleus, Stamp<Real>::When::kAtTheStart);
    copy_to_next();
    backend_.synchronize();
  }

  [[nodiscard]] double updates_per_step() const override { return static_cast<double>(cells()); }
  [[nodiscard]] double effort_per_update() const override { return 4; }
  [[nodiscard]] std::string blow_up_advice() const override { return "shorten time.step, or lower the noise"; }
  [[nodiscard]] std::vector<Scalar> metrics() const override { return {{"nuclei", static_cast<double>(nuclei_)}}; }

  Observation observe() override {
    const Summary phase = backend_.reduce(cells(), Summarise<Real>{state_.phase});
    const Summary temperature = backend_.reduce(cells(), Summarise<Real>{state_.temperature});
    const double energy = backend_.reduce(cells(), Energy<Real>{plane_, Model<Real>(problem_), state_}).first;
    return {{{"phase", grid().shape(), phase}, {"temperature", grid().shape(), temperature}},
            {{"solid_fraction", (phase.sum / updates_per_step() + 1) / 2},
             {"tip_position", tip_position()},
             {"free_energy", energy * grid().cell_volume()},
             {"enthalpy", (temperature.sum - phase.sum / 2) * grid().cell_volume()}},
            now().step == 0 ? std::exchange(warnings_, {}) : std::vector<std::string>()};
  }

  FieldSet fields() override {
    backend_.for_each(cells(), ShowOrientation<Real>{state_, shown_});
    FieldSet all;
    const auto open = [&](const Real* values) {
      return std::make_unique<DeviceArray<Backend, Real>>(backend_, values, grid().shape());
    };
    all["phase"] = open(state_.phase);
    all["temperature"] = open(state_.temperature);
    all["orientation"] = open(shown_);
    return all;
  }

 private:
  [[nodiscard]] const Grid& grid() const { return problem_.grid; }
  [[nodiscard]] std::int64_t cells() const { return grid().cell_count(); }
  Real* new_array() { return arrays_.emplace_back(backend_.template allocate<Real>(cells())).get(); }

  void take_step(double length) override {
    Step<Real> step(problem_, plane_, length);
    step.aim(now().step, state_, next_);
    backend_.for_each_team(plane_.tiles(), step.shape(), step);
    std::swap(state_, next_);
    note_stage(backend_, "phase", state_.phase, grid().shape());
    note_stage(backend_, "temperature", state_.temperature, grid().shape());
    while (const std::optional<Nucleus> nucleus = arrivals_.take_due(problem_.time.time_at(now().step + 1)))
      add(*nucleus, Stamp<Real>::When::kLater);
  }

  void wait() override { backend_.synchronize(); }

  void keep_state(Archive& archive) override {
    archive.keep("phase", backend_, state_.phase, grid().shape());
    archive.keep("temperature", backend_, state_.temperature, grid().shape());
    archive.keep("orientation", backend_, state_.orientation, grid().shape());
    archive.keep("nuclei", nuclei_);
    archive.keep("first.x", first_.centre[0]);
    archive.keep("first.y", first_.centre[1]);
    archive.keep("first.degrees", first_.degrees);
    arrivals_.keep(archive);
    if (!archive.restoring()) return;
    backend_.for_each(grid().cells, NoteTouched<Real>{plane_, state_.phase});
    copy_to_next();
  }

  // For the tiles that steps skip.
  void copy_to_next() {
    backend_.for_each(cells(), Copy<Real>{state_.phase, next_.phase});
    backend_.for_each(cells(), Copy<Real>{state_.orientation, next_.orientation});
  }

  void add(const Nucleus& nucleus, typename Stamp<Real>::When when) {
    const Stamp<Real> stamp(problem_, plane_, state_, nucleus, when);
    if (when == Stamp<Real>::When::kLater && !is_undercooled_melt(stamp.middle())) return;
    backend_.for_each(stamp.box(), stamp);
    if (nuclei_++ == 0) first_ = nucleus;
  }

  bool is_undercooled_melt(std::int64_t cell) {
    constexpr double kMelt = -0.9;
    return to_host(backend_, state_.phase + cell, 1).front() < kMelt &&
           to_host(backend_, state_.temperature + cell, 1).front() < 0;
  }

  // Of the first nucleus's longest arm.
  double tip_position() {
    const Pair<double> from{(first_.centre[0] - grid().origin[0]) / problem_.spacing(),
                            (first_.centre[1] - grid().origin[1]) / problem_.spacing()};
    double longest = 0;
    for (int arm = 0; arm < problem_.symmetry && nuclei_ > 0; ++arm) {
      const double angle = (first_.degrees + arm * problem_.degrees_between_arms()) * std::numbers::pi / 180;
      const GrainEnd<Real> end{
          plane_, state_, from, {std::cos(angle), std::sin(angle)}, static_cast<Real>(first_.degrees)};
      longest = std::max(longest, backend_.reduce(end.samples(), end).min);
    }
    return longest * problem_.spacing();
  }

  Problem problem_;
  Backend backend_;
  Plane plane_{grid()};
  BufferOf<Backend, int> untouched_ = backend_.template allocate<int>(plane_.tiles());
  std::vector<BufferOf<Backend, Real>> arrays_;
  State<Real> state_{new_array(), new_array(), new_array()};
  State<Real> next_{new_array(), new_array(), new_array()};
  Real* shown_ = new_array();
  Arrivals arrivals_{problem_};
  std::int64_t nuclei_ = 0;
  Nucleus first_;
  std::vector<std::string> warnings_ = warnings_about(problem_);
};

template <class Backend, class Real>
std::unique_ptr<Solver> make_solver_on(const Problem& problem, const ArrayOpener& open_array) {
  return std::make_unique<SolidificationSolver<Backend, Real>>(problem, open_array);
}

extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, float>(const Problem&, const ArrayOpener&);
extern template std::unique_ptr<Solver> make_solver_on<CudaBackend, double>(const Problem&, const ArrayOpener&);

}  // namespace sim::solidification
