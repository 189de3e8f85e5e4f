#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "kernels/fft/slab_transform.h"
#include "kernels/solver/load_input.h"
#include "kernels/spectral/lines.h"
#include "kernels/spectral/machine.h"
#include "kernels/spectral/program.h"
#include "kernels/spectral/round_trip.h"

namespace sim::spectral {

struct AddOne {
  double* dial;

  SIM_HOST_DEVICE void operator()(std::int64_t /*index*/) const { *dial += 1; }
};

struct SetExtremes {
  double* least;
  double* greatest;
  double* alarm_least = nullptr;
  double* alarm_reading = nullptr;
  const double* alarm_of = nullptr;

  SIM_HOST_DEVICE void operator()(const Summary& summary) const {
    *least = summary.min;
    *greatest = summary.max;
    if (alarm_least == nullptr || *alarm_least < 0 || !summary.finite() || !summary.goes_negative()) return;
    *alarm_least = summary.min;
    *alarm_reading = *alarm_of;
  }
};

template <class Backend, class Real>
class MachineOn final : public Machine {
 public:
  explicit MachineOn(Plan& plan)
      : plan_(plan),
        arrays_(make_arrays()),
        tables_(make_tables()),
        lines_(is_split() ? nullptr : make_lines(backend_, plan, bindings(Space::kCells))),
        transform_(make_transform()) {}

  Task prepare(const Routine& routine) override {
    auto prepared = std::make_shared<Prepared>(routine);
    if (lines_) {
      const Passes& passes = prepared->passes.emplace(prepared->routine, plan_);
      prepared->fused.emplace(backend_, launches_of(passes.opening), launches_of(passes.middle),
                              launches_of(passes.closing));
      if (std::ranges::any_of(passes.middle, [](const Pass& pass) { return pass.carried.has_value(); }))
        lines_->complete();
    } else if (is_split()) {  // which waits for other ranks, and so can be neither fused nor recorded
      prepared->apart = launches_apart(*prepared);
    } else {
      Launches launches;
      for (std::span<const Action> rest = routine; !rest.empty();) launches.push_back(take_launch(rest));
      prepared->fused.emplace(backend_, Launches{}, launches, launches);
    }
    return [this, prepared](std::int64_t times) {
      if (prepared->fused && instruments().stages == nullptr) return prepared->fused->run(times);
      if (prepared->apart.empty()) prepared->apart = launches_apart(*prepared);
      for (; times > 0; --times) {
        for (const std::function<void()>& launch : prepared->apart) launch();
      }
    };
  }

  void set_dials(std::span<const double> values) override { backend_.upload(values, dials_.get()); }

  void read_dials(std::span<double> values) override { backend_.download(dials_.get(), values); }

  void load(const InputField& input, const ArrayOpener& open_array, Array cells) override {
    load_input(backend_, input, plan_.domain(Space::kCells), open_array, at(cells));
  }

  Summary summarise(Array array, Space space) override {
    return reduce_over(backend_, plan_.domain(space), Summarise<Real>{at(array)});
  }

  std::unique_ptr<ArraySource> open(Array cells) override {
    return open_field(backend_, plan_.domain(Space::kCells), at(cells));
  }

  void keep(Archive& archive, const std::string& name, Array modes) override {
    const Extent extent = plan_.modes().extent();
    keep_field(archive, name, backend_, plan_.domain(Space::kModes), at(modes), {extent[2], extent[1], extent[0]});
  }

  void synchronize() override { backend_.synchronize(); }

 private:
  template <class T>
  using Buffer = typename Backend::template Buffer<T>;

  struct Prepared {
    explicit Prepared(Routine given) : routine(std::move(given)) {}

    Routine routine;
    std::optional<Passes> passes;
    std::optional<Program<Backend>> fused;
    Launches apart;  // which stop after each action, to show its stages
  };

  [[nodiscard]] bool is_split() const { return plan_.domain(Space::kCells).is_split(); }

  std::unique_ptr<fft::AnyTransform<Real>> make_transform() {
    if (is_split()) return std::make_unique<fft::SlabTransform<Backend, Real>>(backend_, plan_.slabs());
    return std::make_unique<fft::Transform<Backend, Real>>(
        backend_, plan_.grid(), lines_ ? nullptr : fft::make_fft<Real>(backend_, plan_.grid().cells));
  }

  std::vector<Real*> make_arrays() {
    std::vector<Real*> arrays(plan_.array_count());
    for (Real*& array : arrays) {
      array = own(backend_.template allocate<Real>(plan_.array_length()));
      backend_.for_each(plan_.array_length(), Fill<Real>{0, array});
    }
    return arrays;
  }

  std::vector<Real*> make_tables() {
    std::vector<Real*> tables;
    for (const Table& table : plan_.tables())
      tables.push_back(own(tabulate<Real>(backend_, table.length, table.value_at)));
    return tables;
  }

  [[nodiscard]] double* at(Dial dial) const { return dials_.get() + dial.id(); }
  Real* own(Buffer<Real> buffer) { return buffers_.emplace_back(std::move(buffer)).get(); }
  [[nodiscard]] Real* at(Array array) const { return arrays_.at(array.id()); }

  [[nodiscard]] pointwise::Bindings<Real> bindings(Space space) const {
    return {plan_.extent(space), arrays_,      tables_,
            dials_.get(),        plan_.seed(), plan_.domain(Space::kCells).index_in_whole(0)};
  }

  // Removes the first action, or as many as the back end can fuse.
  std::function<void()> take_launch(std::span<const Action>& actions) {
    if (const std::optional<RoundTrip> trip = RoundTrip::at_start_of(actions)) {
      if (std::function<void()> fused = fuse(backend_, *trip, plan_, bindings(Space::kCells))) {
        actions = actions.subspan(trip->action_count());
        return fused;
      }
    }
    return launch_alone(std::exchange(actions, actions.subspan(1)).front());
  }

  Launches launches_of(const std::vector<Pass>& passes) {
    Launches launches;
    for (const Pass& pass : passes)
      launches.push_back(pass.carried ? lines_->prepare(pass) : launch_alone(*pass.action));
    return launches;
  }

  Launches launches_apart(const Prepared& prepared) {
    Launches launches;
    for (const Action& action : prepared.routine) {
      const Launches own = prepared.passes ? launches_of(prepared.passes->of(action)) : Launches{launch_alone(action)};
      launches.insert(launches.end(), own.begin(), own.end());
      for (const Plan::Stage& stage : plan_.stages_of(action))
        launches.emplace_back(
            [this, stage] { note_stage(backend_, stage.name, at(stage.array), plan_.domain(stage.space)); });
    }
    return launches;
  }

  std::function<void()> launch_alone(const Action& action) {
    return std::visit([this](const auto& which) { return this->launch_of(which); }, action);
  }

  std::function<void()> launch_of(const Assign& action) {
    const pointwise::Kernel kernel = plan_.kernel_of(action);
    return [launch = pointwise::prepare(backend_, kernel, bindings(action.space)),
            name = action.space == Space::kCells ? "cells" : "modes",
            bytes = static_cast<double>(kernel.arrays_moved() * plan_.domain(Space::kCells).count() * sizeof(Real))] {
      const Timer timer(name, bytes);
      launch();
    };
  }
  std::function<void()> launch_of(const Forward& action) {
    return [this, action] { transform_->forward(action.basis, at(action.values), at(action.modes)); };
  }
  std::function<void()> launch_of(const Inverse& action) {
    return [this, action] { transform_->inverse(action.basis, at(action.modes), at(action.values)); };
  }
  std::function<void()> launch_of(const MakeHermitian& action) {
    return [this, action] { transform_->make_hermitian(at(action.modes)); };
  }
  std::function<void()> launch_of(const Differentiate& action) {
    return [this, action] { transform_->differentiate(action.basis, action.axis, at(action.from), at(action.to)); };
  }
  std::function<void()> launch_of(const Count& action) {
    return [this, action] { backend_.for_each(1, AddOne{at(action.dial)}); };
  }
  std::function<void()> launch_of(const Extremes& action) {
    SetExtremes set{at(action.least), at(action.greatest)};
    if (const auto& alarm = action.alarm)
      set = {set.least, set.greatest, at(alarm->least), at(alarm->reading), at(alarm->of)};
    return [this, set, cells = at(action.cells)] {
      reduce_over(backend_, plan_.domain(Space::kCells), Summarise<Real>{cells}, set);
    };
  }

  Plan& plan_;
  Backend backend_;
  Buffer<double> dials_ = backend_.template allocate<double>(plan_.dial_count() + 1);
  std::vector<Buffer<Real>> buffers_;
  std::vector<Real*> arrays_;
  std::vector<Real*> tables_;
  std::unique_ptr<Lines> lines_;
  std::unique_ptr<fft::AnyTransform<Real>> transform_;
};

template <class Backend, class Real>
std::unique_ptr<Machine> make_machine_on(Plan& plan) {
  return std::make_unique<MachineOn<Backend, Real>>(plan);
}

extern template std::unique_ptr<Machine> make_machine_on<CudaBackend, float>(Plan&);
extern template std::unique_ptr<Machine> make_machine_on<CudaBackend, double>(Plan&);

}  // namespace sim::spectral
