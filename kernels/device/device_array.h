#pragma once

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

 private:
  Backend& backend_;
  const Real* values_;
};

}  // namespace sim
