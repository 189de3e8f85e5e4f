#pragma once

#include <string>

#include "kernels/device/fill_and_copy.h"
#include "kernels/euler/geometry.h"
#include "kernels/euler/measures.h"
#include "kernels/euler/stages.h"
#include "kernels/euler/views.h"
#include "kernels/solver/archive.h"

namespace sim::euler {

/// The gas on a device. Borrows the back end and the problem.
template <class Backend, class G>
class Stepper {
 public:
  using Real = typename G::Real;
  using State = typename G::State;

  Stepper(Backend& backend, const Problem& problem, const Domain& domain, const std::vector<Primitives>& start)
      : backend_(backend), problem_(problem), geometry_(backend, problem, domain) {
    backend_.for_each(points_, LoadStart<G>{gas_, point_at(), to_device(backend_, start).get(), geometry_.volumes(),
                                            state_.get(), pace_.get()});
    note("input.state", state_.get(), G::kEquations);
  }

  [[nodiscard]] const edges::Report& report() const { return geometry_.plan().report; }

  /// Queues the `index`th step of a batch. A steady run's have no `length`.
  void step(int index, double length) {
    const std::span<const Stage> stages = stages_of(problem_);
    Update<G> update = this->update();
    for (int number = 1; const Stage& stage : stages) {
      update.next = number == std::ssize(stages) ? state_.get() : staged_[number % 2].get();
      update.weight = static_cast<Real>(stage.weight * (problem_.unsteady ? length : 1));
      update.mix = static_cast<Real>(stage.mix);
      update.local_cfl = !problem_.unsteady && number == 1 ? static_cast<Real>(problem_.cfl) : 0;
      update.moment = index * kMostStages + number;
      run(update, stage.fresh);
      if (instruments().stages != nullptr) note_stage_of_step("stage" + std::to_string(number), stage, update.next);
      update.current = update.next;
      ++number;
    }
  }

  /// These three wait for the device, and leave the state as it is.
  [[nodiscard]] Totals totals() {
    Update<G> update = this->update();
    update.gauges = gauges_.get();
    run(update, 1);
    return backend_.reduce(points_, TakeTotals<G>{state_.get(), gauges_.get(), geometry_.volumes()});
  }

  [[nodiscard]] Sums forces_along(const mesh::Point& first, const mesh::Point& second) {
    return backend_.reduce(geometry_.border_count(),
                           TakeForces<G>{geometry_.borders(), state_.get(), G::vector(first), G::vector(second)});
  }

  [[nodiscard]] FirstFault first_fault() { return backend_.reduce(points_, FindFault{faults_.get(), point_at()}); }

  [[nodiscard]] FieldSet fields() {
    backend_.for_each(points_, ShowFields<G>{point_at(), state_.get(), points_, shown_.get()});
    FieldSet all;
    for (std::int64_t first = 0; const std::string name : {"density", "pressure", "mach", "velocity"}) {
      const Shape shape = name == "velocity" ? Shape{points_, G::kAxes} : Shape{points_};
      all[name] = std::make_unique<DeviceArray<Backend, Real>>(backend_, shown_.get() + points_ * first++, shape);
    }
    return all;
  }

  void keep(Archive& archive) {
    CopyRows<State, Real> copy{point_at(), state_.get(), table_.get(), State::kValues, archive.restoring()};
    if (!archive.restoring()) backend_.for_each(points_, copy);
    archive.keep("state", backend_, table_.get(), {points_, State::kValues});
    if (archive.restoring()) backend_.for_each(points_, copy);
  }

 private:
  // Padding too, which wide loads read.
  template <class T>
  [[nodiscard]] BufferOf<Backend, T> zeros(std::int64_t count) {
    auto buffer = Backend::template allocate<T>(count);
    backend_.for_each(count * sizeof(T), Fill<std::byte>{{}, reinterpret_cast<std::byte*>(buffer.get())});
    return buffer;
  }

  [[nodiscard]] const int* point_at() const { return geometry_.plan().node_at.get(); }

  [[nodiscard]] Update<G> update() const {
    return {gas_,
            gas_.state(1, G::vector(problem_.free_velocity), 1),
            geometry_.border_at(),
            geometry_.borders(),
            pace_.get(),
            faults_.get(),
            {alarm_.get()},
            state_.get(),
            state_.get()};
  }

  void run(const Update<G>& update, double fresh) {
    const edges::Layout& layout = geometry_.plan().layout;
    const EdgeTables<G>& tables = geometry_.tables();
    if (problem_.scheme == Scheme::kRoe) {
      reduce(backend_, layout, RoeStage<G>{tables, update});
    } else if (fresh == 0) {
      reduce(backend_, layout, CentralStage<G>{tables, update, dissipation_.get()});
    } else {
      reduce(backend_, layout, MeasureRoughness<G>{tables.takers, update.current, roughness_.get()});
      reduce(backend_, layout,
             JstStage<G>{tables, update, roughness_.get(), dissipation_.get(), static_cast<Real>(problem_.k2),
                         static_cast<Real>(problem_.k4), static_cast<Real>(fresh)});
    }
  }

  void note_stage_of_step(const std::string& name, const Stage& stage, State* result) {
    if (problem_.scheme == Scheme::kJst && stage.fresh > 0) {
      note(name + ".roughness", roughness_.get(), G::kEquations + 1);
      note(name + ".dissipation", dissipation_.get(), G::kEquations);
    }
    note(name + ".state", result, G::kEquations);
  }

  template <class Record>
  void note(const std::string& name, Record* records, int columns) {
    if (instruments().stages == nullptr) return;
    backend_.for_each(points_, CopyRows<Record, Real>{point_at(), records, table_.get(), columns});
    note_stage(backend_, name, table_.get(), {points_, columns});
  }

  Backend& backend_;
  const Problem& problem_;
  G gas_{static_cast<Real>(problem_.gamma)};
  Geometry<Backend, G> geometry_;
  std::int64_t points_ = geometry_.plan().layout.nodes;
  BufferOf<Backend, State> state_ = zeros<State>(points_);
  std::array<BufferOf<Backend, State>, 2> staged_{zeros<State>(points_), zeros<State>(points_)};
  BufferOf<Backend, Roughness<G>> roughness_ = zeros<Roughness<G>>(points_);
  BufferOf<Backend, typename G::Conserved> dissipation_ = zeros<typename G::Conserved>(points_);
  BufferOf<Backend, Real> pace_ = zeros<Real>(points_);
  BufferOf<Backend, Fault> faults_ = zeros<Fault>(points_);
  BufferOf<Backend, int> alarm_ = zeros<int>(1);
  BufferOf<Backend, Gauge<Real>> gauges_ = zeros<Gauge<Real>>(points_);
  BufferOf<Backend, Real> shown_ = zeros<Real>(points_ * ShowFields<G>::kValues);
  BufferOf<Backend, Real> table_ = zeros<Real>(points_ * State::kValues);
};

}  // namespace sim::euler
