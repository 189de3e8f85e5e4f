#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <variant>

#include "kernels/formula/random.h"
#include "kernels/krylov/bicgstab.h"
#include "kernels/krylov/conjugate_gradients.h"
#include "kernels/krylov/subspace.h"
#include "kernels/transport/equations.h"
#include "kernels/transport/system.h"

namespace sim::transport {

/// The squared size of the terms that cancel in a residual.
struct CancellingTerms {
  const double* diagonal;
  const double* phi;

  SIM_INLINE Sums operator()(std::int64_t place) const { return {std::pow(diagonal[place] * phi[place], 2), 0}; }
};

struct DrawShadow {
  const int* cell_at;
  double* shadow;

  SIM_INLINE void operator()(std::int64_t place) const {
    shadow[place] = formula::RandomStream().uniform(cell_at[place]) - 0.5;
  }
};

/// Solves the Equations by deferred correction: a Krylov method solves the compact System for their residual, roughly,
/// and a Subspace applies that to phi. An iteration is one of the Krylov method. Borrows its arguments.
template <class Backend>
class Solve {
 public:
  Solve(const Problem& problem, const Domain& domain, Cells<Backend>& cells, Equations<Backend>& equations,
        System<Backend>& system)
      : goal_(problem.goal),
        patience_(200 + static_cast<int>(20 * std::pow(cells.count, 1.0 / domain.mesh.dimensions))),
        cells_(cells),
        equations_(equations),
        system_(system),
        method_(make_method(problem.method)) {
    if (!equations.compact()) subspace_.emplace(backend(), cells.count);
  }

  /// From the present phi, for equations whose b has this norm. One that `must_move` makes at least one correction.
  void start(double* phi, double b_norm, bool must_move) {
    constexpr double kNothing = 1e-130;  // whose square leaves room for a tolerance
    phi_ = phi;
    b_norm_ = b_norm < kNothing ? 1 : b_norm;
    if (b_norm < kNothing) backend().for_each(cells_.count, Fill<double>{0, phi});
    if (subspace_) subspace_->restart();
    unbalanced_ = false;
    convergence_ = krylov::Convergence(goal_, patience_);
    const double residual = begin_correction();
    const bool is_nothing = b_norm < kNothing || residual == 0;
    convergence_.record(is_nothing ? 0 : residual, [] { return 0.0; }, is_nothing || (!must_move && is_settled()));
  }

  /// Between corrections, the residual that it records is the Krylov method's own.
  void iterate() {
    const double left =
        std::visit([&](auto& method) { return method.iterate(system_, change_.get(), residuals_.get()); }, method_) /
        b_norm_;
    const double aim = kRoughness * (equations_.compact() ? std::min(goal_.tolerance, last_residual_) : last_residual_);
    const bool done = left <= aim;
    const double residual = done ? correct() : left;
    convergence_.record(residual, [this] { return rounding_bound(); }, done && is_settled());
    if (!convergence_.ended() || convergence_.state() == Outcome::kConverged || !std::isfinite(left)) return;
    const bool at_floor = convergence_.state() == Outcome::kAtFloor;
    convergence_.conclude(done ? residual : correct());
    unbalanced_ = !at_floor && convergence_.state() == Outcome::kConverged && !is_settled();
  }

  [[nodiscard]] const krylov::Convergence& convergence() const { return convergence_; }
  /// Whether it has met the tolerance, but given up on the balance.
  [[nodiscard]] bool unbalanced() const { return unbalanced_; }
  [[nodiscard]] std::int64_t corrections() const { return corrections_; }

  /// For a solve that has been started, and is going on.
  void keep(Archive& archive) {
    const krylov::KeepVector keep_vector = [&](const std::string& name, double* values) {
      cells_.keep(archive, name, values);
    };
    if (archive.restoring()) convergence_ = krylov::Convergence(goal_, patience_);
    bound_.reset();
    convergence_.keep(archive);
    archive.keep("solve.last_residual", last_residual_);
    archive.keep("solve.corrections", corrections_);
    if (archive.restoring()) equations_.find_residuals(phi_, true_residuals_.get());
    keep_vector("solve.change", change_.get());
    keep_vector("solve.residuals", residuals_.get());
    std::visit([&](auto& method) { method.keep(archive, keep_vector); }, method_);
    if (subspace_) subspace_->keep(archive, keep_vector);
  }

 private:
  using Vector = typename Cells<Backend>::Vector;
  using Outcome = krylov::Convergence::State;
  using AnyMethod = std::variant<krylov::ConjugateGradients<Backend>, krylov::BiCgStab<Backend>>;

  // The share of its residual that a correction may leave. Any better would be lost to what the System leaves out.
  static constexpr double kRoughness = 0.2;

  Backend& backend() { return cells_.backend; }

  AnyMethod make_method(Method method) {
    if (method == Method::kConjugateGradients) return krylov::ConjugateGradients<Backend>(backend(), cells_.count);
    shadow_ = cells_.new_vector();
    backend().for_each(cells_.count, DrawShadow{cells_.plan.node_at.get(), shadow_.get()});
    return krylov::BiCgStab<Backend>(backend(), cells_.count, shadow_.get());
  }

  double begin_correction() {
    bound_.reset();
    equations_.find_residuals(phi_, true_residuals_.get());
    backend().for_each(cells_.count, Copy<double>{true_residuals_.get(), residuals_.get()});
    backend().for_each(cells_.count, Fill<double>{0, change_.get()});
    std::visit([](auto& method) { method.restart(); }, method_);
    last_residual_ =
        std::sqrt(backend().reduce(cells_.count, krylov::Dot{residuals_.get(), residuals_.get()}).first) / b_norm_;
    return last_residual_;
  }

  double correct() {
    ++corrections_;
    if (subspace_) {
      subspace_->correct(phi_, true_residuals_.get(), change_.get(),
                         [this](const double* phi, double* residuals) { equations_.find_residuals(phi, residuals); });
    } else {
      backend().for_each(cells_.count, krylov::AddMultiple<double>{1, change_.get(), phi_});
    }
    return begin_correction();
  }

  // Small residuals of one sign can add up to more than the tolerance of the fluxes. Where nothing passes through, no
  // balance can be struck, and only rounding ends the solve.
  bool is_settled() {
    return last_residual_ <= goal_.tolerance &&
           (equations_.balance_to(goal_.tolerance) || last_residual_ <= rounding_bound());
  }

  double rounding_bound() {
    if (bound_) return *bound_;
    const double terms = std::sqrt(backend().reduce(cells_.count, CancellingTerms{system_.diagonal(), phi_}).first);
    return bound_.emplace(4 * std::numeric_limits<double>::epsilon() * (terms / b_norm_ + 1));
  }

  krylov::Goal goal_;
  int patience_;  // long enough for a flow to cross the mesh a cell at a time
  Cells<Backend>& cells_;
  Equations<Backend>& equations_;
  System<Backend>& system_;
  Vector change_ = cells_.new_vector();
  Vector true_residuals_ = cells_.new_vector();  // of phi as it is
  Vector residuals_ = cells_.new_vector();       // what the change leaves of those in the System
  Vector shadow_;
  AnyMethod method_;
  std::optional<krylov::Subspace<Backend>> subspace_;
  krylov::Convergence convergence_{goal_};
  double* phi_ = nullptr;
  double b_norm_ = 1;
  double last_residual_ = 0;     // of phi as it is
  std::optional<double> bound_;  // likewise
  bool unbalanced_ = false;
  std::int64_t corrections_ = 0;
};

}  // namespace sim::transport
