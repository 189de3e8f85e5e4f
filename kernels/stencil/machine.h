#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "kernels/device/target.h"
#include "kernels/solver/archive.h"
#include "kernels/stencil/plan.h"

namespace sim::stencil {

/// Holds a plan's arrays on one device, in one precision, with room for a result beside each state. One thread at a
/// time.
class Machine {
 public:
  /// Queues the computation of some results. Borrows the machine.
  using Task = std::function<void(const Clock&)>;

  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  // These compile the values.
  /// Its task replaces each state by its value.
  [[nodiscard]] virtual Task prepare_step(std::span<const Expr> values) = 0;
  /// For up to as many results as there are states.
  [[nodiscard]] virtual Task prepare_probe(std::span<const Expr> values) = 0;

  // These wait for earlier work. A summary is of the cells where the stored array `mask` is positive, if it is given.
  [[nodiscard]] virtual Summary summarise_stored(int array, std::optional<int> mask) = 0;
  [[nodiscard]] virtual Summary summarise_result(int result, std::optional<int> mask) = 0;
  [[nodiscard]] virtual std::unique_ptr<ArraySource> open(int state) = 0;
  virtual void keep(Archive& archive, const std::string& name, int state) = 0;
  virtual void synchronize() = 0;
};

/// Loads all arrays that the plan has declared, and refuses values that are not finite. Borrows the plan.
/// Not part of the host-only library.
std::unique_ptr<Machine> make_machine(Plan& plan, Target target, const ArrayOpener& open_array);

}  // namespace sim::stencil
