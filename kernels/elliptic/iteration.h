#pragma once

#include <cmath>
#include <limits>
#include <memory>
#include <optional>
#include <utility>

#include "kernels/elliptic/linear_solver.h"
#include "kernels/elliptic/null_space.h"
#include "kernels/elliptic/residual.h"
#include "kernels/krylov/conjugate_gradients.h"
#include "kernels/ranks/exchange.h"

namespace sim::elliptic {

/// Residual for x = 0, which it sets.
template <class Real>
struct FirstResidual {
  static constexpr int kBytes = 2 * sizeof(double) + sizeof(Real);

  const double* b;
  double* x;
  double scale;
  Real* out;

  SIM_INLINE void operator()(std::int64_t cell) const {
    out[cell] = static_cast<Real>(scale * b[cell]);
    x[cell] = 0;
  }
};

/// For sum_rows: the squared size of the terms that cancel in the residual.
template <class Operator>
struct TermSize {
  static constexpr int kBytes = Operator::kBytes + 2 * sizeof(double);

  Operator a;
  const double* b;
  const double* x;

  SIM_INLINE auto operator()(int y, int z) const {
    return [row = a.row(y, z), b = b, x = x](int i, int /*left*/, int right) {
      const std::int64_t cell = row.starts.own + i;
      const double size = row.stencil(i, right).diagonal() * std::abs(x[cell]) + std::abs(b[cell]);
      return Sums{size * size, 0};
    };
  }
};

/// Corrects x by a cycle on its residual, again and again: plainly in a uniform medium, and otherwise by conjugate
/// gradients. x and the residual are always computed in float64, whatever the cycle's Real.
template <class Backend, class Operator, class Real>
class Iteration : public LinearSolver {
 public:
  Iteration(Backend& backend, const Medium& medium, Subdomain domain, StoredOperator<Backend, Operator> a,
            std::unique_ptr<Cycle<Real>> cycle, krylov::Goal goal)
      : backend_(backend),
        domain_(std::move(domain)),
        a_(std::move(a)),
        cycle_(std::move(cycle)),
        null_space_(backend, medium, domain_),
        goal_(goal),
        convergence_(goal) {
    if (std::is_same_v<Real, float> && medium.nearly_floats()) weak_absorption_ = medium.absorption.constant;
    if (!medium.uniform()) gradients_.emplace(backend, size_);
  }

  double make_compatible(double* b) override {
    if (null_space_.empty()) return 0;
    const auto [whole, sum] = moments(b);
    const double removed = null_space_.remove_from(b, sum);
    if (!(removed > 1e-4 * whole)) {
      of_compatible_b_ = {whole - removed, 0};
      return removed > 0 ? std::sqrt(removed / whole) : 0;
    }
    // Taking a large mean away leaves its rounding error, which could be large beside the rest.
    null_space_.remove_from(b);
    if (moments(b).first <= kEpsilon * kEpsilon * whole) backend_.for_each(size_, Fill<double>{0, b});
    return std::sqrt(removed / whole);
  }

  void start(const double* b, double* x, Start start) override {
    b_ = b;
    x_ = x;
    const Sums of_b = of_compatible_b_ ? *of_compatible_b_ : moments(b);
    of_compatible_b_.reset();
    b_norm_ = std::sqrt(of_b.first);
    b_sum_ = of_b.second;
    from_nothing_ = start == Start::kFromZero || b_norm_ == 0;
    convergence_ = krylov::Convergence(goal_);
    if (gradients_) gradients_->restart();
    if (!from_nothing_) return record(measure(1));
    set_scale(1);
    backend_.for_each(size_, FirstResidual<Real>{b, x, scale_, residual_.get()});
    backend_.synchronize();
    convergence_.record(b_norm_ == 0 ? 0 : 1, [] { return 0.0; });
  }

  void iterate() override {
    correct(std::exchange(from_nothing_, false));
    note_stage(backend_, "corrected", x_, domain_);
    record(measure(convergence_.residual()));
    strong_ = strong_ || (gradients_ && convergence_.factor_over(4) > kSlowFactor);
    if (strong_) cycle_->strengthen();
  }

  void keep(Archive& archive) override {
    convergence_.keep(archive);
    if (gradients_)
      gradients_->keep(archive, [&](const std::string& name, double* values) {
        keep_field(archive, name, backend_, domain_, values);
      });
    archive.keep("iteration.scale", scale_);
    archive.keep("iteration.from_nothing", from_nothing_);
    archive.keep("iteration.strong", strong_);
    if (!archive.restoring()) return;
    if (strong_) cycle_->strengthen();
    update_residual();
  }

  [[nodiscard]] const krylov::Convergence& convergence() const override { return convergence_; }
  [[nodiscard]] int sweeps() const override { return cycle_->sweeps(); }
  [[nodiscard]] int floating_parts() const override { return null_space_.floating_parts(); }

 private:
  static constexpr double kEpsilon = std::numeric_limits<double>::epsilon();
  static constexpr double kSlowFactor = 0.3;

  Sums moments(const double* values) { return sum_rows_over(backend_, domain_, Moments{a_.view.cells, values}); }

  // Brings a float32 residual of about the `expected` relative size near 1.
  void set_scale(double expected) {
    if (std::is_same_v<Real, float> && expected * b_norm_ > 0) scale_ = 1 / (expected * b_norm_);
  }

  // Returns the relative residual.
  double measure(double expected) {
    set_scale(expected);
    return update_residual();
  }

  Sums sum_up(const Residual<Operator, Real>& residual) {
    if constexpr (std::is_same_v<Backend, CudaBackend> && Operator::kBytes == 0) {
      if (const ResidualOfPatches<Operator, Real> by_patch{residual}; by_patch.fit() && !domain_.is_split())
        return backend_.sum_rows(by_patch.patches(), by_patch);
    }
    return sum_rows_over(backend_, domain_, residual);
  }

  double update_residual() { return residual_into(residual_.get()); }

  double residual_into(Real* out) {
    faces_.run(x_);
    const Sums sums = sum_up({a_.view, b_, x_, scale_, out});
    x_sum_ = sums.second;
    return std::sqrt(sums.first) / b_norm_;
  }

  void record(double residual) {
    convergence_.record(residual, [&] {
      return 4 * kEpsilon * std::sqrt(sum_rows_over(backend_, domain_, TermSize<Operator>{a_.view, b_, x_}).first) /
             b_norm_;
    });
    if (!convergence_.ended() || null_space_.empty()) return;
    null_space_.remove_from(x_, x_sum_);
    set_scale(residual);
    convergence_.amend(residual_into(nullptr));
    if (!convergence_.ended()) update_residual();
  }

  void step_along(krylov::ConjugateGradients<Backend>& gradients) {
    // NOLINTNEXTLINE(readability-non-const-parameter): the back end writes through it
    const auto multiply = [this](double* p, double* q, const krylov::SetLength& then) {
      faces_.run(p);
      sum_rows_over(backend_, domain_, Product<Operator>{a_.view, p, residual_.get(), q}, then);
    };
    const auto reduce = [this](const krylov::Dot& term, const krylov::SetKeep& then) {
      reduce_over(backend_, domain_, term, then);
    };
    gradients.step(error_.get(), multiply, reduce, x_);
  }

  void correct(bool from_nothing) {
    const Correction correction{x_, 1 / (scale_ * cycle_->unit()), from_nothing};
    halo_.run(residual_.get());
    if (!cycle_->apply_and_correct(residual_.get(), error_.get(), correction)) {
      cycle_->apply(residual_.get(), error_.get(), from_nothing);
      if constexpr (std::is_same_v<Real, double>) {
        if (gradients_) return step_along(*gradients_);
      }
      backend_.for_each(size_, krylov::AddMultiple<Real>{correction.factor, error_.get(), x_});
    }
    if (weak_absorption_ > 0)
      backend_.for_each(size_, Shift{(b_sum_ / weak_absorption_ - moments(x_).second) /
                                         static_cast<double>(domain_.whole().cell_count()),
                                     x_});
  }

  Backend& backend_;
  Subdomain domain_;
  StoredOperator<Backend, Operator> a_;
  std::int64_t size_ = count_of(a_.view.cells);
  std::unique_ptr<Cycle<Real>> cycle_;
  NullSpace<Backend> null_space_;
  std::optional<krylov::ConjugateGradients<Backend>> gradients_;
  BufferOf<Backend, Real> residual_ = allocate_on<Real>(backend_, domain_);
  BufferOf<Backend, Real> error_ = allocate_on<Real>(backend_, domain_);
  Exchange halo_ = halo_exchange(domain_, domain_.halo(), kPrecisionOf<Real>);          // for the cycle
  Exchange faces_ = halo_exchange(domain_, 1, Precision::kFloat64, Corners::kWithout);  // for a product with A
  double weak_absorption_ = 0;  // if the cycle leaves it out, so that the mean of x is set here
  krylov::Goal goal_;
  krylov::Convergence convergence_;

  std::optional<Sums> of_compatible_b_;  // which saves start() a pass
  const double* b_ = nullptr;
  double* x_ = nullptr;
  double b_norm_ = 0;
  double b_sum_ = 0;
  double x_sum_ = 0;
  double scale_ = 1;  // of residual_
  bool from_nothing_ = false;
  bool strong_ = false;  // whether the cycle has been strengthened
};

}  // namespace sim::elliptic
