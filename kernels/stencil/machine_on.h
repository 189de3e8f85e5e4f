#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "kernels/ranks/exchange.h"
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
    for (const auto& [start, share] : plan.stored())
      load_input(backend_, start, share, open_array, stored_.emplace_back(new_array(share)));
    for (int state = 0; state < plan.states(); ++state) results_.push_back(new_array(domain_));
  }

  // A step also computes as much of the halo as the next ones need. The one that has to renew it first does the cells
  // that need none of it, while it is on its way.
  Task prepare_step(std::span<const Expr> values) override {
    const std::vector<Pass> passes = plan_.passes_for(values);
    const int reach = reach_of(passes);
    const int deepest = domain_.is_split() ? (domain_.halo() / reach - 1) * reach : 0;
    const auto over = [&](const std::vector<Cuboid>& regions) { return prepare("stencil step", passes, regions); };
    std::map<int, Task> by_depth;
    for (int depth = 0; depth <= deepest; depth += reach) by_depth[depth] = over({domain_.within(depth)});
    Task inner;
    Task rim;
    if (domain_.is_split()) {
      inner = over({domain_.within(-reach)});
      rim = over(without(domain_.within(deepest), domain_.within(-reach)));
    }
    return [=, this](const Clock& clock) {
      if (!domain_.is_split() || fresh_ >= reach) {
        fresh_ = std::max(fresh_ / reach - 1, 0) * reach;
        by_depth.at(fresh_)(clock);
      } else {
        start_exchange();
        inner(clock);
        halo_.finish();
        rim(clock);
        fresh_ = deepest;
      }
      std::swap_ranges(results_.begin(), results_.end(), stored_.begin());
    };
  }

  Task prepare_probe(std::span<const Expr> values) override {
    const std::vector<Pass> passes = plan_.passes_for(values);
    return [this, reach = reach_of(passes),
            own = prepare("stencil probe", passes, {domain_.within(0)})](const Clock& clock) {
      if (fresh_ < reach) {
        start_exchange();
        halo_.finish();
        fresh_ = domain_.halo();
      }
      own(clock);
    };
  }

  Summary summarise_stored(int array, std::optional<int> mask) override { return summarise(stored_[array], mask); }
  Summary summarise_result(int result, std::optional<int> mask) override { return summarise(results_[result], mask); }

  std::unique_ptr<ArraySource> open(int state) override { return open_field(backend_, domain_, stored_[state]); }

  void keep(Archive& archive, const std::string& name, int state) override {
    keep_field(archive, name, backend_, domain_, stored_[state]);
  }

  void synchronize() override { backend_.synchronize(); }

 private:
  Real* new_array(const Subdomain& share) { return buffers_.emplace_back(allocate_on<Real>(backend_, share)).get(); }

  [[nodiscard]] int reach_of(const std::vector<Pass>& passes) const {
    const int reach = std::ranges::max_element(passes, {}, &Pass::reach)->reach();
    if (domain_.is_split() && reach > domain_.halo()) throw Error(Reason::kInternal, "a stencil outreaches its halo");
    return reach;
  }

  void start_exchange() {
    const std::vector<void*> states(stored_.begin(), stored_.begin() + plan_.states());
    halo_.start(states, states);
  }

  Task prepare(const char* name, const std::vector<Pass>& passes, const std::vector<Cuboid>& regions) {
    std::vector<std::pair<Launch<Real>, double>> launches;
    for (const Cuboid& region : regions) {
      const double share = static_cast<double>(region.count()) / static_cast<double>(domain_.count());
      for (const Pass& pass : passes) {
        if (!region.empty())
          launches.emplace_back(prepare_pass<Real>(backend_, plan_, pass, region), share * bytes_moved(pass));
      }
    }
    return [this, name, launches](const Clock& clock) {
      for (const auto& [launch, bytes] : launches) {
        const Timer timer(name, bytes);
        launch({stored_, results_}, clock);
        backend_.count_launch();
      }
    };
  }

  [[nodiscard]] double bytes_moved(const Pass& pass) const {
    std::int64_t values = domain_.count() * pass.count_of(Layer::Kind::kResult);
    for (const auto& [id, layer] : pass.layers) {
      if (layer.kind == Layer::Kind::kStored) values += plan_.stored()[layer.index].domain.count();
    }
    return static_cast<double>(values) * sizeof(Real);
  }

  Summary summarise(const Real* values, std::optional<int> mask) {
    return mask ? reduce_over(backend_, domain_, SummariseInside<Real>{values, stored_[*mask]})
                : reduce_over(backend_, domain_, Summarise<Real>{values});
  }

  Plan& plan_;
  const Subdomain& domain_ = plan_.domain();
  Backend backend_;
  std::vector<BufferOf<Backend, Real>> buffers_;
  std::vector<Real*> stored_;
  std::vector<Real*> results_;
  Exchange halo_ = halo_exchange(domain_, domain_.halo(), kPrecisionOf<Real>, Corners::kWith, plan_.states());
  int fresh_ = domain_.halo();  // how deep the states' halos are right
};

template <class Backend, class Real>
std::unique_ptr<Machine> make_machine_on(Plan& plan, const ArrayOpener& open_array) {
  return std::make_unique<MachineOn<Backend, Real>>(plan, open_array);
}

extern template std::unique_ptr<Machine> make_machine_on<CudaBackend, float>(Plan&, const ArrayOpener&);
extern template std::unique_ptr<Machine> make_machine_on<CudaBackend, double>(Plan&, const ArrayOpener&);

}  // namespace sim::stencil
