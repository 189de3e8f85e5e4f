#pragma once

#include "kernels/device/profiler.h"
#include "kernels/solver/solver.h"
#include "server/ranks/rank_calls.h"

namespace sim {

/// Stands in a worker for the solvers of a job's ranks, so that the run loop is the same as for one.
class RankedSolver final : public Solver {
 public:
  /// Starts the ranks and has them load the problem. `threads` are for all ranks of a node. See RankCalls for `tend`.
  RankedSolver(const v1::Problem& problem, const worker::v1::Launch& launch, v1::Device::Kind device, int threads,
               ArrayOpener open_array, std::function<void()> tend);

  void advance(Bound bound) override;
  [[nodiscard]] Instant now() const override { return {standing_.step(), standing_.time()}; }
  [[nodiscard]] bool reached(double time) const override;
  [[nodiscard]] bool finished() const override { return standing_.finished(); }
  [[nodiscard]] std::optional<Error> failure() const override;
  [[nodiscard]] bool at_fork() const override { return standing_.at_fork(); }
  [[nodiscard]] double fraction_done() const override { return standing_.fraction_done(); }
  [[nodiscard]] int steps_per_pass() const override { return standing_.steps_per_pass(); }
  [[nodiscard]] double updates_per_step() const override { return standing_.updates_per_step(); }
  [[nodiscard]] double effort_per_update() const override { return standing_.effort_per_update(); }
  [[nodiscard]] Observation observe() override;
  [[nodiscard]] std::int64_t next_look() const override { return standing_.next_look(); }
  [[nodiscard]] std::vector<Scalar> metrics() const override;
  [[nodiscard]] FieldSet fields() override;
  [[nodiscard]] std::string blow_up_advice() const override { return standing_.blow_up_advice(); }
  void keep(Archive& archive) override;

  [[nodiscard]] v1::Spread::Link link() const { return standing_.link(); }
  /// Rank 0's, once, if the problem asks for it.
  [[nodiscard]] Profile finish_profile();

 private:
  using Order = RankCalls::Order;

  RankCalls::Answer ask(Order::Call call, Order order = {}) const;
  [[nodiscard]] SavedState fetch(Order::Call call, Order::Call read);

  mutable RankCalls calls_;
  worker::v1::RankReport::Standing standing_;
};

}  // namespace sim
