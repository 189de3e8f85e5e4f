#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "kernels/device/device_array.h"
#include "kernels/device/tabulate.h"
#include "kernels/fft/transform.h"
#include "kernels/solver/load_input.h"
#include "kernels/spectral/machine.h"
#include "kernels/spectral/round_trip.h"

namespace sim::spectral {

template <class Real>
struct Clear {
  Real* values;

  SIM_HOST_DEVICE void operator()(std::int64_t index) const { values[index] = 0; }
};

struct AddOne {
  double* dial;

  SIM_HOST_DEVICE void operator()(std::int64_t /*index*/) const { *dial += 1; }
};

/// Runs a list of launches as they are the first time, and from then on as recordings.
template <class Backend>
class Replay {
 public:
  Replay(Backend& backend, std::vector<std::function<void()>> launches)
      : backend_(&backend), launches_(std::move(launches)) {}

  void operator()(std::int64_t times) {
    if (launches_.empty()) return;
    if (times > 0 && !std::exchange(has_run_, true)) {
      launch_all(1);
      --times;
    }
    for (; times >= kBurst; times -= kBurst) play(burst_, kBurst);
    for (; times > 0; --times) play(single_, 1);
  }

 private:
  static constexpr int kBurst = 8;

  void launch_all(int times) const {
    for (int done = 0; done < times; ++done) {
      for (const std::function<void()>& launch : launches_) launch();
    }
  }

  void play(std::function<void()>& recording, int times) {
    if (!recording) recording = backend_->record([this, times] { launch_all(times); });
    recording();
  }

  Backend* backend_;
  std::vector<std::function<void()>> launches_;
  bool has_run_ = false;
  std::function<void()> single_;
  std::function<void()> burst_;
};

template <class Backend, class Real>
class MachineOn final : public Machine {
 public:
  explicit MachineOn(Plan& plan) : plan_(plan) {
    for (int id = 0; id < plan.array_count(); ++id) {
      arrays_.push_back(own(backend_.template allocate<Real>(plan.array_length())));
      backend_.for_each(plan.array_length(), Clear<Real>{arrays_.back()});
    }
    for (const Table& table : plan.tables())
      tables_.push_back(own(tabulate<Real>(backend_, table.length, table.value_at)));
  }

  Task prepare(const Routine& routine) override {
    std::vector<std::function<void()>> launches;
    for (std::span<const Action> rest = routine; !rest.empty();) {
      launches.push_back(take_launch(rest));
    }
    return [replay = std::make_shared<Replay<Backend>>(backend_, std::move(launches))](std::int64_t times) {
      (*replay)(times);
    };
  }

  void set_dials(std::span<const double> values) override { backend_.upload(values, dials_.get()); }

  void load(const InputField& input, const ArrayOpener& open_array, Array cells) override {
    load_input(backend_, input, plan_.grid(), open_array, at(cells));
  }

  Summary summarise(Array array, Space space) override {
    return backend_.reduce(count_of(plan_.extent(space)), Summarise<Real>{at(array)});
  }

  std::unique_ptr<ArraySource> open(Array cells) override {
    return std::make_unique<DeviceArray<Backend, Real>>(backend_, at(cells), plan_.grid().shape());
  }

  void keep(Archive& archive, const std::string& name, Array modes) override {
    const Extent extent = plan_.extent(Space::kModes);
    archive.keep(name, backend_, at(modes), {extent[2], extent[1], extent[0]});
  }

  void synchronize() override { backend_.synchronize(); }

 private:
  template <class T>
  using Buffer = typename Backend::template Buffer<T>;

  Real* own(Buffer<Real> buffer) { return buffers_.emplace_back(std::move(buffer)).get(); }
  [[nodiscard]] Real* at(Array array) const { return arrays_.at(array.id()); }

  [[nodiscard]] pointwise::Bindings<Real> bindings(Space space) const {
    return {plan_.extent(space), arrays_, tables_, dials_.get(), plan_.seed()};
  }

  // Removes the first action, or as many as the back end can fuse.
  std::function<void()> take_launch(std::span<const Action>& actions) {
    if (const std::optional<RoundTrip> trip = RoundTrip::at_start_of(actions)) {
      if (std::function<void()> fused = fuse(backend_, *trip, plan_, bindings(Space::kCells))) {
        actions = actions.subspan(trip->action_count());
        return fused;
      }
    }
    const Action& first = std::exchange(actions, actions.subspan(1)).front();
    return std::visit([this](const auto& action) { return this->launch_of(action); }, first);
  }

  std::function<void()> launch_of(const Assign& action) {
    return pointwise::prepare(backend_, plan_.kernel_of(action), bindings(action.space));
  }
  std::function<void()> launch_of(const Forward& action) {
    return [this, action] { transform_.forward(action.basis, at(action.values), at(action.modes)); };
  }
  std::function<void()> launch_of(const Inverse& action) {
    return [this, action] { transform_.inverse(action.basis, at(action.modes), at(action.values)); };
  }
  std::function<void()> launch_of(const MakeHermitian& action) {
    return [this, action] { transform_.make_hermitian(at(action.modes)); };
  }
  std::function<void()> launch_of(const Differentiate& action) {
    return [this, action] { transform_.differentiate(action.basis, action.axis, at(action.from), at(action.to)); };
  }
  std::function<void()> launch_of(const Count& action) {
    return [this, action] { backend_.for_each(1, AddOne{dials_.get() + action.dial.id()}); };
  }

  Plan& plan_;
  Backend backend_;
  fft::Transform<Backend, Real> transform_{backend_, plan_.grid()};
  Buffer<double> dials_ = backend_.template allocate<double>(plan_.dial_count() + 1);
  std::vector<Buffer<Real>> buffers_;
  std::vector<Real*> arrays_;
  std::vector<Real*> tables_;
};

template <class Backend, class Real>
std::unique_ptr<Machine> make_machine_on(Plan& plan) {
  return std::make_unique<MachineOn<Backend, Real>>(plan);
}

extern template std::unique_ptr<Machine> make_machine_on<CudaBackend, float>(Plan&);
extern template std::unique_ptr<Machine> make_machine_on<CudaBackend, double>(Plan&);

}  // namespace sim::spectral
