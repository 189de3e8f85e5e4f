#pragma once

#include "kernels/core/portable.h"

namespace sim {

/// Two sums that are taken in one pass.
struct Sums {
  double first = 0;
  double second = 0;

  SIM_HOST_DEVICE void merge(const Sums& other) {
    first += other.first;
    second += other.second;
  }
};

}  // namespace sim
