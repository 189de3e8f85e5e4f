#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "kernels/field/summary.h"
#include "kernels/solver/archive.h"
#include "kernels/solver/input_field.h"
#include "kernels/spectral/plan.h"

namespace sim::spectral {

/// Holds a plan's arrays on one device, in one precision, and runs its routines. One thread at a time.
class Machine {
 public:
  /// Queues a routine so many times, without waiting. Borrows the machine.
  using Task = std::function<void(std::int64_t times)>;

  Machine() = default;
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  virtual ~Machine() = default;

  /// Compiles what the routine needs.
  [[nodiscard]] virtual Task prepare(const Routine& routine) = 0;
  /// Queues a change of all dials.
  virtual void set_dials(std::span<const double> values) = 0;
  /// Refuses values that are not finite.
  virtual void load(const InputField& input, const ArrayOpener& open_array, Array cells) = 0;

  // These wait for earlier work.
  virtual void read_dials(std::span<double> values) = 0;
  [[nodiscard]] virtual Summary summarise(Array array, Space space) = 0;
  [[nodiscard]] virtual std::unique_ptr<ArraySource> open(Array cells) = 0;
  virtual void keep(Archive& archive, const std::string& name, Array modes) = 0;
  virtual void synchronize() = 0;

  void run_once(const Routine& routine) {
    const Task task = prepare(routine);
    task(1);
    synchronize();
  }
};

/// Allocates all that the plan has declared, and borrows it. Not part of the host-only library.
std::unique_ptr<Machine> make_machine(Plan& plan, Target target);

}  // namespace sim::spectral
