#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "kernels/device/tabulate.h"
#include "kernels/solver/load_input.h"
#include "kernels/stencil/launch.h"
#include "kernels/stencil/machine.h"

namespace sim::stencil {

template <class Real>
struct SummariseInside {
  static constexpr int kBytes = 2 * sizeof(Real);

  const Real* values;
  const Real* mask;

  SIM_HOST_DEVICE Summary operator()(std::int64_t cell) const {
    return mask[cell] > 0 ? Summary::of(values[cell], cell) : Summary();
  }
};

template <class Backend, class Real>
class MachineOn final : public Machine {
 public:
  MachineOn(Plan& plan, const ArrayOpener& open_array) : plan_(plan) {
    for (const auto& [start, grid] : plan.stored())
      load_input(backend_, start, grid, open_array, stored_.emplace_back(new_array(grid)));
    for (int state = 0; state < plan.states(); ++state) results_.push_back(new_array(plan.grid()));
  }

  Task prepare(const char* name, std::span<const Expr> values) override {
    std::vector<std::pair<Launch<Real>, double>> launches;
    for (const Pass& pass : plan_.passes_for(values))
      launches.emplace_back(prepare_pass<Real>(backend_, plan_, pass), bytes_moved(pass));
    return [this, name, launches](const Clock& clock) {
      for (const auto& [launch, bytes] : launches) {
        const Timer timer(name, bytes);
        launch({stored_, results_}, clock);
        backend_.count_launch();
      }
    };
  }

  void accept() override { std::swap_ranges(results_.begin(), results_.end(), stored_.begin()); }

  Summary summarise_stored(int array, std::optional<int> mask) override { return summarise(stored_[array], mask); }
  Summary summarise_result(int result, std::optional<int> mask) override { return summarise(results_[result], mask); }

  std::unique_ptr<ArraySource> open(int state) override {
    return std::make_unique<DeviceArray<Backend, Real>>(backend_, stored_[state], plan_.grid().shape());
  }

  void keep(Archive& archive, const std::string& name, int state) override {
    archive.keep(name, backend_, stored_[state], plan_.grid().shape());
  }

  void synchronize() override { backend_.synchronize(); }

 private:
  Real* new_array(const Grid& grid) {
    return buffers_.emplace_back(backend_.template allocate<Real>(grid.cell_count())).get();
  }

  [[nodiscard]] double bytes_moved(const Pass& pass) const {
    std::int64_t values = plan_.grid().cell_count() * pass.count_of(Layer::Kind::kResult);
    for (const auto& [id, layer] : pass.layers) {
      if (layer.kind == Layer::Kind::kStored) values += plan_.stored()[layer.index].grid.cell_count();
    }
    return static_cast<double>(values) * sizeof(Real);
  }

  Summary summarise(const Real* values, std::optional<int> mask) {
    const std::int64_t cells = plan_.grid().cell_count();
    return mask ? backend_.reduce(cells, SummariseInside<Real>{values, stored_[*mask]})
                : backend_.reduce(cells, Summarise<Real>{values});
  }

  Plan& plan_;
  Backend backend_;
  std::vector<BufferOf<Backend, Real>> buffers_;
  std::vector<Real*> stored_;
  std::vector<Real*> results_;
};

template <class Backend, class Real>
std::unique_ptr<Machine> make_machine_on(Plan& plan, const ArrayOpener& open_array) {
  return std::make_unique<MachineOn<Backend, Real>>(plan, open_array);
}

extern template std::unique_ptr<Machine> make_machine_on<CudaBackend, float>(Plan&, const ArrayOpener&);
extern template std::unique_ptr<Machine> make_machine_on<CudaBackend, double>(Plan&, const ArrayOpener&);

}  // namespace sim::stencil
