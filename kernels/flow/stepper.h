#pragma once

#include <algorithm>
#include <string>

#include "kernels/device/replay.h"
#include "kernels/field/faces.h"
#include "kernels/flow/ghosts.h"
#include "kernels/flow/momentum.h"
#include "kernels/flow/pressure.h"
#include "kernels/flow/stability.h"
#include "kernels/solver/load_input.h"

namespace sim::flow {

/// Over a face_grid(): puts a component where the Layout has it, from values on those faces or on the cells.
template <class Real>
struct Stagger {
  Grid grid;
  Extent faces;
  int axis;
  bool on_cells;
  const double* from;
  Real* to;

  SIM_INLINE void operator()(int i, int j, int /*z*/) const {
    to[Layout{grid.cells}.at(i, j)] =
        static_cast<Real>(on_cells ? value_on_face(grid, axis, from, {i, j, 0}) : from[index_in(faces, i, j, 0)]);
  }
};

/// Over a face_grid(): a component without its ghosts.
template <class Real>
struct Unstagger {
  Layout layout;
  Extent faces;
  const Real* from;
  double* to;

  SIM_INLINE void operator()(int i, int j, int /*z*/) const { to[index_in(faces, i, j, 0)] = from[layout.at(i, j)]; }
};

/// The state of a flow, and its steps: the three stages of Wicker and Skamarock, of which the first two use the last
/// step's pressure, so that one Poisson equation a step gives second order in time. It borrows its arguments.
template <class Backend, class Real>
class Stepper {
 public:
  Stepper(Backend& backend, const Problem& problem, const ArrayOpener& open_array)
      : backend_(backend), problem_(problem), walls_(problem, open_array) {
    Speeds initial{};
    for (int axis = 0; axis < 2; ++axis) {
      initial.at(axis) = load(problem.initial.at(axis), axis, open_array, guess_.at(axis));
      load(at_start(problem.force.at(axis)), axis, open_array, force_.at(axis));
    }
    const WallSurvey survey = walls_.survey();
    check_step(problem, initial, survey);
    warning_ = survey.warning;
    wall_table_ = to_device(backend, walls_.at({}));
    start();
  }

  /// Queues the step from `now`. If its pressure does not converge, it goes on with the last iterate.
  void step(Instant now, double length) {
    const auto work = [this, now, length] {
      predict(now, length);
      project(length, velocity_);
      if (instruments().stages != nullptr) note_stage(backend_, "step_pressure", pressure_, grid().shape());
    };
    const bool repeats = length == problem_.time.step && pressure_solver_.direct() && !walls_.changing() &&
                         std::ranges::none_of(problem_.force, uses_time);
    repeats ? replay_.run(backend_, work) : work();
  }

  void keep(Archive& archive) {
    for (int axis = 0; axis < 2; ++axis) {
      const std::string name = {"uv"[axis]};
      archive.keep(name, backend_, velocity_.at(axis), layout_.shape());
      archive.keep("pressure_gradient." + name, backend_, gradient_.at(axis), layout_.shape());
    }
    archive.keep("pressure", backend_, pressure_, grid().shape());
    archive.keep("earlier_pressure", backend_, earlier_, grid().shape());
    pressure_solver_.keep(archive);
  }

  /// Divergence-free, and with its sides imposed.
  [[nodiscard]] const Pair<Real>& velocity() const { return velocity_; }
  /// In the middle of the last step, and of the one before. They are the same at the start.
  [[nodiscard]] const double* pressure() const { return pressure_; }
  [[nodiscard]] const double* earlier_pressure() const { return earlier_; }

  [[nodiscard]] std::array<double, 2> per_length() const { return {1 / grid().spacing[0], 1 / grid().spacing[1]}; }
  [[nodiscard]] std::int64_t pressure_iterations() const { return pressure_solver_.iterations(); }
  /// Of the first pressure that did not converge.
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }
  [[nodiscard]] const std::optional<std::string>& warning() const { return warning_; }

 private:
  [[nodiscard]] const Grid& grid() const { return problem_.grid; }

  template <class T>
  T* zeros(std::vector<BufferOf<Backend, T>>& owner, std::int64_t count) {
    T* values = owner.emplace_back(backend_.template allocate<T>(count)).get();
    backend_.for_each(count, Fill<T>{0, values});
    return values;
  }

  Pair<Real> zero_vector() { return {zeros<Real>(vectors_, layout_.size()), zeros<Real>(vectors_, layout_.size())}; }

  void stagger(const Grid& given_on, int axis, Real* to) {
    const Extent faces = face_grid(grid(), axis).cells;
    backend_.for_each(faces, Stagger<Real>{grid(), faces, axis, given_on.cells != faces, input_, to});
  }

  // Returns the largest magnitude.
  double load(const InputField& component, int axis, const ArrayOpener& open_array, Real* to) {
    const Grid given_on = grid_of(component, grid(), axis);
    const Summary summary = load_input(backend_, component, given_on, open_array, input_);
    stagger(given_on, axis, to);
    return summary.largest_magnitude();
  }

  // Projects the initial velocity, and finds the first pressure by an Euler step that is then thrown away.
  void start() {
    impose_sides(guess_);
    project(1, velocity_);
    backend_.for_each(grid().cell_count(), Fill<double>{0, pressure_});
    if (problem_.time.count > 0) {
      const double length = problem_.time.longest_step();
      stage(velocity_, {}, length, 0, guess_);
      move_walls({0, length});
      impose_sides(guess_);
      project(length, second_guess_);
    }
    backend_.for_each(grid().cell_count(), Copy<double>{pressure_, earlier_});
  }

  void predict(Instant now, double length) {
    const auto later = [&](double share) { return Instant{now.step, now.time + share * length}; };
    stage(velocity_, later(0), length / 3, 1, guess_);
    move_walls(later(1.0 / 3));
    impose_sides(guess_);
    note_stages("at_a_third", guess_);
    stage(guess_, later(1.0 / 3), length / 2, 1, second_guess_);
    move_walls(later(0.5));
    impose_sides(second_guess_);
    note_stages("at_a_half", second_guess_);
    stage(second_guess_, later(0.5), length, 0, guess_);
    move_walls(later(1));
    impose_sides(guess_);
    note_stages("unprojected", guess_);
  }

  void note_stages(const char* name, const Pair<Real>& velocity) {
    if (instruments().stages == nullptr) return;
    for (int axis = 0; axis < 2; ++axis) {
      const Grid faces = face_grid(grid(), axis);
      backend_.for_each(faces.cells, Unstagger<Real>{layout_, faces.cells, velocity.at(axis), input_});
      note_stage(backend_, std::string{"uv"[axis], '_'} + name, input_, faces.shape());
    }
  }

  void stage(const Pair<Real>& guess, Instant of_guess, double length, Real pressure_share, const Pair<Real>& out) {
    AdvanceMomentum<Real> body{layout_, {},        {}, static_cast<Real>(length), pressure_share, velocity_, guess,
                               force_,  gradient_, out};
    for (int axis = 0; axis < 2; ++axis) {
      const double spacing = grid().spacing.at(axis);
      body.advection.at(axis) = static_cast<Real>(1 / (4 * spacing));
      body.diffusion.at(axis) = static_cast<Real>(problem_.viscosity / (spacing * spacing));
      if (!uses_time(problem_.force.at(axis))) continue;
      const Grid faces = face_grid(grid(), axis);
      formula::fill(backend_, program_at(problem_.force.at(axis), of_guess), faces, input_);
      stagger(faces, axis, force_.at(axis));
    }
    backend_.for_each(layout_.faces(), body);
  }

  void move_walls(Instant now) {
    if (walls_.changing()) backend_.upload(std::span<const double>(walls_.at(now)), wall_table_.get());
  }

  void impose_sides(const Pair<Real>& velocity) {
    ImposeSides<Real> body{layout_, {}, wall_table_.get(), walls_.stride(), velocity};
    std::ranges::transform(problem_.sides, body.conditions.begin(), &Side::condition);
    backend_.for_each(body.extent(), body);
  }

  // Sets `out` to the divergence-free part of guess_.
  void project(double length, const Pair<Real>& out) {
    backend_.for_each(grid().cells,
                      PressureSource<Real>{layout_, per_length(), 1 / length, guess_, b_, pressure_, earlier_});
    if (std::optional<Error> failure = pressure_solver_.solve(b_, pressure_); !failure_) failure_ = std::move(failure);
    backend_.for_each(layout_.faces(), SubtractGradient<Real>{layout_,
                                                              per_length(),
                                                              {grid().periodic[0], grid().periodic[1]},
                                                              length,
                                                              pressure_,
                                                              guess_,
                                                              gradient_,
                                                              out});
    impose_sides(out);
  }

  Backend& backend_;
  const Problem& problem_;
  Layout layout_{grid().cells};
  Walls walls_;
  BufferOf<Backend, double> wall_table_;
  PressureSolver<Backend> pressure_solver_{backend_, outline_of(problem_), problem_.pressure};
  std::vector<BufferOf<Backend, Real>> vectors_;
  std::vector<BufferOf<Backend, double>> scalars_;
  Pair<Real> velocity_ = zero_vector();
  Pair<Real> guess_ = zero_vector();
  Pair<Real> second_guess_ = zero_vector();
  Pair<Real> force_ = zero_vector();
  Pair<Real> gradient_ = zero_vector();  // of the pressure
  double* input_ = zeros<double>(scalars_, layout_.size());
  double* b_ = zeros<double>(scalars_, grid().cell_count());
  double* pressure_ = zeros<double>(scalars_, grid().cell_count());
  double* earlier_ = zeros<double>(scalars_, grid().cell_count());
  Replay replay_;
  std::optional<Error> failure_;
  std::optional<std::string> warning_;
};

}  // namespace sim::flow
