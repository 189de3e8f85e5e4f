#pragma once

#include <array>
#include <cmath>
#include <string>

#include "kernels/device/device_array.h"
#include "kernels/edges/changing_plan.h"
#include "kernels/molecular/cells.h"
#include "kernels/molecular/motion.h"
#include "kernels/molecular/pairs.h"
#include "kernels/molecular/start.h"
#include "kernels/molecular/tables.h"
#include "kernels/molecular/totals.h"
#include "kernels/solver/archive.h"

namespace sim::molecular {

/// The atoms and their lists on a device. A step is drift(), rebuild() if it is due, and kick(). These queue their
/// work; whatever returns a value waits for it. Borrows the back end and the problem.
template <class Backend, class Real>
class System {
 public:
  System(Backend& backend, const Problem& problem, const Start& start) : backend_(backend), problem_(problem) {
    upload(start.position, listed_table_);
    upload(start.velocity, velocity_table_);
    if (problem.unwrap) backend.for_each(values(), Fill<Real>{0, turns_.get()});
    backend.synchronize();
    const Stopwatch watch;
    build_lists();
    first_build_seconds_ = watch.seconds();
    find_forces(0, 0);
  }

  [[nodiscard]] double first_build_seconds() const { return first_build_seconds_; }

  void drift(int step, double length) { problem_.thermostat ? drift<true>(step, length) : drift<false>(step, length); }

  void kick(int step, double length) { find_forces(step, kick_for(length)); }

  [[nodiscard]] Alarm alarm() {
    Alarm raised;
    backend_.download(alarm_.get(), std::span(&raised, 1));
    return raised;
  }

  /// Also clears the alarm. The forces are lost.
  void rebuild() {
    backend_.for_each(count_,
                      TakeOut<Real>{atoms_, torus_, {listed_table_.get()}, {velocity_table_.get()}, {turns_.get()}});
    build_lists();
  }

  [[nodiscard]] Totals totals() {
    const auto energies = Backend::template allocate<std::array<Real, 2>>(count_);
    const auto shift = static_cast<Real>(shifts_of(problem_.potential).energy);
    reduce(backend_, plan_.layout(), Energies<Real>{pairs_, shift, energies.get()});
    return backend_.reduce(count_, AddUp<Real>{energies.get(), {velocities()}});
  }

  [[nodiscard]] edges::Report report() const { return plan_.report(); }

  // These four give arrays of shape (atoms, 3), which last until the next step.
  const Real* positions() { return show(position_table_, problem_.atoms.origin, turns_.get()); }
  const Real* positions_in_box() { return show(spare_table_, {}, nullptr); }
  const Real* forces() { return to_rows(atoms_.force, force_table_); }
  Real* velocities() { return to_rows(atoms_.velocity, velocity_table_); }

  /// The lists decide the order of additions, so they are built again from the positions that they were built from.
  void keep(Archive& archive) {
    const Shape shape = {count_, 3};
    archive.keep("position", backend_, to_rows(atoms_.position, kept_table_), shape);
    archive.keep("velocity", backend_, velocities(), shape);
    archive.keep("listed_position", backend_, listed_table_.get(), shape);
    if (problem_.unwrap) archive.keep("turns", backend_, turns_.get(), shape);
    if (!archive.restoring()) return;
    build_lists();
    backend_.for_each(count_, FromRows<Real>{atoms_.position, atoms_.row_at, {kept_table_.get()}});
    find_forces(0, 0);
  }

 private:
  using Values = BufferOf<Backend, Real>;

  [[nodiscard]] std::int64_t values() const { return std::int64_t{3} * count_; }
  [[nodiscard]] Values new_table() const { return Backend::template allocate<Real>(values()); }
  [[nodiscard]] Real kick_for(double length) const { return static_cast<Real>(length / 2 / problem_.mass); }

  void upload(const std::vector<double>& given, Values& table) {
    const std::vector<Real> converted(given.begin(), given.end());
    backend_.upload(std::span(converted), table.get());
  }

  Real* to_rows(const Vector<Real>* by_place, Values& table) {
    if (!table) table = new_table();
    backend_.for_each(count_, ToRows<Real>{by_place, atoms_.row_at, {table.get()}});
    return table.get();
  }

  const Real* show(Values& table, const Triple& origin, Real* turns) {
    if (!table) table = new_table();
    backend_.for_each(count_, ShowPositions<Real>{atoms_, torus_, Vector<Real>::of(origin), {turns}, {table.get()}});
    return table.get();
  }

  void build_lists() {
    const Timer timer("build lists");
    backend_.for_each(1, Fill<Alarm>{{}, alarm_.get()});
    plan_.make(cells_.sort(listed_table_.get()));
    backend_.for_each(
        count_,
        PutInPlace<Real>{atoms_, plan_.node_at(), cells_.atom_at(), {listed_table_.get()}, {velocity_table_.get()}});
  }

  template <bool kInBath>
  void drift(int step, double length) {
    Bath<Real> bath;
    if (const auto& thermostat = problem_.thermostat) {
      const double rate = length / thermostat->damping_time;
      const double variance = -std::expm1(-2 * rate) * thermostat->temperature / problem_.mass;
      bath = {static_cast<Real>(std::exp(-rate)), static_cast<Real>(std::sqrt(variance)), problem_.seed};
    }
    backend_.for_each(count_,
                      Drift<Real, kInBath>{atoms_, bath, step, static_cast<Real>(length), kick_for(length),
                                           pairs_.squared_sigma, static_cast<Real>(problem_.skin * problem_.skin / 4),
                                           problem_.rebuild_every == 0, alarm_.get()});
  }

  void find_forces(int step, Real kick) {
    const Potential& potential = problem_.potential;
    const auto unit = static_cast<Real>(24 * potential.epsilon / potential.sigma / potential.sigma);
    if (potential.ending == Ending::kForceShifted) {
      reduce(backend_, plan_.layout(), Forces<Real, true>{pairs_, unit, kick, step, alarm_.get()});
    } else {
      reduce(backend_, plan_.layout(), Forces<Real, false>{pairs_, unit, kick, step, alarm_.get()});
    }
  }

  Backend& backend_;
  const Problem& problem_;
  int count_ = problem_.atoms.count;
  Torus<Real> torus_{problem_.atoms.box};
  BufferOf<Backend, Vector<Real>> vectors_ = Backend::template allocate<Vector<Real>>(std::int64_t{4} * count_);
  BufferOf<Backend, int> row_at_ = Backend::template allocate<int>(count_);
  Atomwise<Real> atoms_{vectors_.get(), vectors_.get() + count_, vectors_.get() + 2 * count_,
                        vectors_.get() + 3 * count_, row_at_.get()};
  Pairs<Real> pairs_{problem_, atoms_};
  BufferOf<Backend, Alarm> alarm_ = Backend::template allocate<Alarm>(1);
  Cells<Backend> cells_{backend_, problem_.atoms.box, problem_.reach(), count_};
  edges::ChangingPlan<Backend> plan_{
      backend_, count_, static_cast<int>(neighbours_within(problem_.atoms, problem_.reach(), problem_.atoms.density())),
      problem_.reduction, kFootprint<Real>};
  Values listed_table_ = new_table();
  Values velocity_table_ = new_table();
  Values turns_ = problem_.unwrap ? new_table() : Values();
  Values position_table_;  // these four are made when they are first needed
  Values force_table_;
  Values spare_table_;
  Values kept_table_;
  double first_build_seconds_ = 0;
};

}  // namespace sim::molecular
