#pragma once

#include <string>

#include "kernels/device/instruments.h"
#include "kernels/field/array.h"

namespace sim {

/// Reads an array that lies in a back end's memory. Borrows both.
template <class Backend, class Real>
class DeviceArray : public ArraySource {
 public:
  DeviceArray(Backend& backend, const Real* values, Shape shape)
      : ArraySource({kPrecisionOf<Real>, std::move(shape)}), backend_(backend), values_(values) {}

  void read(std::int64_t offset, std::span<std::byte> out) override {
    backend_.download(reinterpret_cast<const std::byte*>(values_) + offset, out);
  }

  [[nodiscard]] const Real* values() const { return values_; }

 private:
  Backend& backend_;
  const Real* values_;
};

/// Shows an intermediate array to the stage log, if there is one. It must mean the same on both devices.
template <class Backend, class Real>
void note_stage(Backend& backend, const std::string& name, const Real* values, const Shape& shape) {
  if (instruments().stages == nullptr) return;
  DeviceArray<Backend, Real> array(backend, values, shape);
  instruments().stages->add(name, array);
}

}  // namespace sim
