#pragma once

#include <limits>
#include <memory>
#include <utility>

#include "kernels/core/stopwatch.h"
#include "kernels/elliptic/linear_solver.h"
#include "kernels/poisson/projection.h"

namespace sim::poisson {

struct Negate {
  static constexpr int kBytes = 2 * sizeof(double);

  double* values;

  SIM_INLINE void operator()(std::int64_t cell) const { values[cell] = -values[cell]; }
};

/// A step is an iteration, and the time stays 0.
template <class Backend>
class PoissonSolver : public Solver {
 public:
  PoissonSolver(Problem problem, Precision precision, Ranks* ranks, const ArrayOpener& open_array)
      : problem_(std::move(problem)), precision_(precision), domain_(subdomain_of(problem_, ranks)) {
    const elliptic::Medium whole{grid(), outline_of(problem_).fixed,
                                 load_coefficient(problem_.conductivity, open_array),
                                 load_coefficient(problem_.absorption, open_array)};
    medium_ = whole.on(domain_);
    load_right_side(open_array);
    Stopwatch watch;
    linear_ = elliptic::make_linear_solver(backend_, whole, domain_, problem_.settings);
    backend_.synchronize();
    setup_seconds_ = watch.lap();
    incompatible_ = linear_->make_compatible(b_.get());
    linear_->start(b_.get(), phi_.get(), elliptic::LinearSolver::Start::kFromZero);
    solve_seconds_ = watch.lap();
  }

  void advance(Bound bound) override {
    const Stopwatch watch;
    const Traffic before = backend_.traffic();
    while (!finished() && now().step < bound.step) {
      linear_->iterate();
      sweeps_ += linear_->sweeps();
    }
    solve_seconds_ += watch.seconds();
    traffic_ += backend_.traffic() - before;
  }

  [[nodiscard]] Instant now() const override { return {linear_->convergence().iterations(), 0}; }
  [[nodiscard]] bool reached(double /*time*/) const override { return false; }
  [[nodiscard]] bool finished() const override { return linear_->convergence().ended(); }
  [[nodiscard]] double fraction_done() const override { return linear_->convergence().fraction_done(); }
  [[nodiscard]] int steps_per_pass() const override { return 1; }
  [[nodiscard]] double updates_per_step() const override { return static_cast<double>(grid().cell_count()); }

  [[nodiscard]] std::optional<Error> failure() const override {
    if (std::optional<Error> error = linear_->convergence().failure(""); error || precision_ == Precision::kFloat64)
      return error;
    const Summary phi = reduce_over(backend_, domain_, Summarise<double>{phi_.get()});
    if (phi.largest_magnitude() <= std::numeric_limits<float>::max()) return std::nullopt;
    return Error(Reason::kBlowUp, "phi passes 3.4e38, where float32 ends; use precision: FLOAT64");
  }

  /// It has no field to show: values that are not finite end the solve as a divergence.
  Observation observe() override {
    Observation observation{{}, {{"relative_residual", linear_->convergence().residual()}}, {}};
    if (is_worth_a_warning(problem_, incompatible_) && !std::exchange(warned_, true))
      observation.warnings.push_back(describe_incompatibility(incompatible_, has_insulators_));
    if (const int axis = measured_axis(problem_); axis >= 0 && finished() && !failure()) {
      if (const auto warning = warn_of_inaccuracy(conductivity(axis))) observation.warnings.push_back(*warning);
    }
    return observation;
  }

  [[nodiscard]] std::vector<Scalar> metrics() const override {
    std::vector<Scalar> all = {{"iterations", static_cast<double>(now().step)},
                               {"setup_seconds", setup_seconds_},
                               {"solve_seconds", solve_seconds_},
                               {"sweeps", sweeps_},
                               {"kernel_calls", static_cast<double>(traffic_.launches)},
                               {"transfers", static_cast<double>(traffic_.transfers)},
                               {"floating_parts", static_cast<double>(linear_->floating_parts())},
                               {"incompatible_source", incompatible_}};
    for (int side = 0; side < 2 * grid().dimensions; ++side)
      all.push_back({std::string("flux_") + kSideNames.at(side), flux_through(side)});
    if (const int axis = measured_axis(problem_); axis >= 0)
      all.push_back({"effective_conductivity", conductivity(axis).by_dissipation});
    return all;
  }

  FieldSet fields() override {
    FieldSet all;
    all["phi"] = result(phi_.get(), grid());
    for (int axis = 0; axis < std::ssize(velocity_); ++axis) {
      const std::string name = {"uvw"[axis]};
      velocity_[axis].project(phi_.get());
      all[name] = result(velocity_[axis].centres(), grid());
      all[name + "_faces"] = result(velocity_[axis].faces(), face_grid(grid(), axis));
    }
    return all;
  }

  [[nodiscard]] std::string blow_up_advice() const override { return "use MULTIGRID"; }

  void keep(Archive& archive) override {
    keep_field(archive, "phi", backend_, domain_, phi_.get());
    linear_->keep(archive);
    archive.keep("warned_of_source", warned_);
    archive.keep("solve_seconds", solve_seconds_);
    archive.keep("sweeps", sweeps_);
    archive.keep("kernel_calls", traffic_.launches);
    archive.keep("transfers", traffic_.transfers);
  }

 private:
  [[nodiscard]] const Grid& grid() const { return problem_.grid; }
  [[nodiscard]] SideView view_of(int side) const {
    const int axis = side / 2;
    const int layer = side % 2 * (grid().cells.at(axis) - 1) - domain_.held().first.at(axis);
    return {medium_, side, layer, grid().periodic.at(axis), walls_.at(side).get()};
  }

  // Those of the rank's own cells, which may be none.
  [[nodiscard]] Cuboid faces_on(int side) const {
    const Cuboid own = domain_.within(0);
    return own.overlap(own.with(side / 2, view_of(side).layer, view_of(side).layer + 1));
  }

  elliptic::Coefficient load_coefficient(const InputField& input, const ArrayOpener& open_array) {
    if (const std::optional<double> value = constant_value(input, {})) return {*value};
    auto buffer = backend_.template allocate<double>(domain_.count());
    const Summary values = load_input(backend_, input, domain_, open_array, buffer.get());
    check_coefficient(problem_, input, values);
    if (values.min == values.max) return {values.min};
    has_insulators_ |= values.min == 0 && input.name == problem_.conductivity.name;
    return {0, coefficients_.emplace_back(std::move(buffer)).get()};
  }

  void load_right_side(const ArrayOpener& open_array) {
    load_input(backend_, problem_.source, domain_, open_array, b_.get());
    backend_.for_each(domain_.count(), Negate{b_.get()});
    for (const Wall& wall : problem_.walls) {
      const Subdomain faces = domain_.on(side_grid(grid(), wall.side));
      walls_.at(wall.side) = backend_.template allocate<double>(faces.count());
      load_input(backend_, wall.given, faces, open_array, walls_.at(wall.side).get());
      if (!faces_on(wall.side).empty()) backend_.for_each(faces.held().sides, FeedIn{view_of(wall.side), b_.get()});
    }
    for (int side = 0; const InputField& component : problem_.velocity) {
      velocity_.emplace_back(backend_, component, domain_, std::array{view_of(side), view_of(side + 1)}, open_array)
          .subtract_derivative(b_.get());
      side += 2;
    }
    check_size(reduce_over(backend_, domain_, Summarise<double>{b_.get()}));
  }

  [[nodiscard]] double flux_through(int side) const {
    const Cuboid faces = faces_on(side);
    const double area = grid().cell_volume() / grid().spacing.at(side / 2);
    const Sums own = backend_.reduce(faces.count(), Inflow{view_of(side), faces, phi_.get()});
    return area * (domain_.is_split() ? domain_.ranks().total(own) : own).first;
  }

  [[nodiscard]] Conductivity conductivity(int axis) const {
    const std::array values = {constant_value(problem_.walls[0].given, {}).value_or(0),
                               constant_value(problem_.walls[1].given, {}).value_or(0)};
    const auto cells = static_cast<double>(grid().cell_count());
    const double slope = (values[0] - values[1]) / grid().length(axis);
    const double area = grid().cell_volume() * cells / grid().length(axis);
    const double dissipation = reduce_over(backend_, domain_, Dissipation{medium_, axis, values, phi_.get()}).first;
    return {dissipation / cells / (slope * slope),
            {flux_through(2 * axis) / (area * slope), -flux_through(2 * axis + 1) / (area * slope)}};
  }

  std::unique_ptr<ArraySource> result(const double* values, const Grid& on) {
    return in_precision(precision_, open_field(backend_, domain_.on(on), values));
  }

  Problem problem_;
  Precision precision_;
  Subdomain domain_;
  mutable Backend backend_;  // metrics() sums on it
  elliptic::Medium medium_;  // the subdomain's
  std::vector<BufferOf<Backend, double>> coefficients_;
  std::array<BufferOf<Backend, double>, 6> walls_;
  std::vector<Projection<Backend>> velocity_;
  BufferOf<Backend, double> b_ = backend_.template allocate<double>(domain_.count());
  BufferOf<Backend, double> phi_ = backend_.template allocate<double>(domain_.count());
  std::unique_ptr<elliptic::LinearSolver> linear_;

  bool has_insulators_ = false;
  double incompatible_ = 0;
  bool warned_ = false;
  double setup_seconds_ = 0;
  double solve_seconds_ = 0;
  double sweeps_ = 0;
  Traffic traffic_;
};

template <class Backend>
std::unique_ptr<Solver> make_solver_on(const Problem& problem, Precision precision, Ranks* ranks,
                                       const ArrayOpener& open_array) {
  return std::make_unique<PoissonSolver<Backend>>(problem, precision, ranks, open_array);
}

extern template std::unique_ptr<Solver> make_solver_on<CudaBackend>(const Problem&, Precision, Ranks*,
                                                                    const ArrayOpener&);

}  // namespace sim::poisson
