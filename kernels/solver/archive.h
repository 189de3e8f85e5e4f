#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kernels/device/device_array.h"

namespace sim {

/// All that a run needs to go on, beside its problem. The names are part of the stored format.
struct SavedState {
  std::map<std::string, double> numbers;
  FieldSet arrays;
};

/// Saves variables by name, or restores them. One list of keep() calls serves both, so the two cannot drift apart.
/// Restoring throws kCorruptData if a name is missing, or an array has another type or shape.
class Archive {
 public:
  /// To save.
  Archive() = default;
  /// To restore.
  explicit Archive(SavedState state) : state_(std::move(state)), restoring_(true) {}

  [[nodiscard]] bool restoring() const { return restoring_; }

  /// Anything that a double holds exactly.
  template <class Number>
  void keep(const std::string& name, Number& value) {
    if (restoring_) {
      value = static_cast<Number>(number(name));
    } else {
      state_.numbers[name] = static_cast<double>(value);
    }
  }

  void keep(const std::string& name, std::vector<double>& values);

  /// An array in a back end's memory. Saving copies nothing: it borrows both.
  template <class Backend, class Real>
  void keep(const std::string& name, Backend& backend, Real* values, const Shape& shape) {
    if (restoring_) {
      backend.upload(*take(name, {kPrecisionOf<Real>, shape}), values);
    } else {
      state_.arrays[name] = std::make_unique<DeviceArray<Backend, Real>>(backend, values, shape);
    }
  }

  /// Only to save.
  void keep(const std::string& name, std::unique_ptr<ArraySource> values) { state_.arrays[name] = std::move(values); }

  /// Only to restore.
  [[nodiscard]] std::unique_ptr<ArraySource> take(const std::string& name, const ArrayInfo& expected);

  [[nodiscard]] SavedState saved() && { return std::move(state_); }
  /// For a solver that passes it all on to another.
  [[nodiscard]] SavedState& state() { return state_; }

 private:
  [[nodiscard]] double number(const std::string& name) const;

  SavedState state_;
  bool restoring_ = false;
};

}  // namespace sim
