#pragma once

#include <span>

#include "kernels/device/bulk.h"
#include "kernels/elliptic/medium.h"

namespace sim::elliptic {

/// A copy on the host of a medium whose coefficients lie on a device, for the irregular work of setting up.
class HostMedium {
 public:
  template <class Backend>
  HostMedium(Backend& backend, const Medium& medium) : medium_(medium) {
    for (const auto& [coefficient, copy] :
         {std::pair{&medium_.conductivity, &conductivity_}, std::pair{&medium_.absorption, &absorption_}}) {
      if (coefficient->values == nullptr) continue;
      copy->resize(medium.grid.cell_count());
      backend.download(coefficient->values, std::span(*copy));
      coefficient->values = copy->data();
    }
  }
  HostMedium(const HostMedium&) = delete;
  HostMedium& operator=(const HostMedium&) = delete;

  [[nodiscard]] const Medium& get() const { return medium_; }

 private:
  Medium medium_;
  Bulk<double> conductivity_;
  Bulk<double> absorption_;
};

}  // namespace sim::elliptic
